/* The choices that make up a recipe. Each setting is a row in array_settings.c or
 * kernel_settings.c. */
#pragma once

#include "tuner/search/request.h"

/* A later setting may depend on an earlier one, never the other way round. */
typedef enum {
    SETTING_STORAGE,
    SETTING_HANDOFF,
    SETTING_ORDER,
    SETTING_CHANNEL_BLOCK,
    SETTING_ARRANGEMENT,
    SETTING_FOLD,
    SETTING_WIDTH,
    SETTING_LANES,
    SETTING_TILE,
    SETTING_BLOCK,
    SETTING_SHARE,
    SETTING_UNPACK,
    SETTING_PREFETCH,
    SETTING_SPLIT,
    SETTING_COPIES,
    SETTING_PITCH,
    SETTING_DIRECTION,
    SETTING_GROUP,
    SETTING_STEPS,
    SETTING_TILE_PADDING,
    SETTING_TRANSFER,
    SETTING_COUNT
} Setting;

/* The widest access that devices make, and so all the alignment that a vector needs. */
#define VECTOR_BYTES 16

/* A work-item that holds more of one array than this is likely to run short of registers. */
#define LIKELY_HELD_BYTES 64

/* SETTING_PITCH starts with these, as storage, handoff, order and lanes do with their enums. */
enum { PITCH_TIGHT, PITCH_FOR_VECTORS, PITCH_ODD };

/* What the settings need to know. */
typedef struct {
    const Request *request;
    Plan plain; /* at the problem's real size */
} Space;

/* Parts are a bit set of arrays or of kernels, whichever the setting belongs to. */
#define ALL_PARTS UINT32_MAX

/* Values count from 0, the likeliest first. A brief search tries only the first few. */
unsigned setting_values(Setting setting);
unsigned setting_brief_values(Setting setting);
bool setting_is_of_arrays(Setting setting);

/* Whether the array has a recipe of its own to choose. */
bool array_leads(const Workload *workload, unsigned array);

/* Gives those parts that value, and repairs their other choices to suit it. Arrays that share a
 * layout follow their leader. False, with the recipe unchanged, if it applies to none of them. */
bool setting_apply(const Space *space, Setting setting, unsigned value, unsigned parts,
                   Recipe *recipe);

/* Gives the first input that layout, and those that share it the nearest that they can take. */
void recipe_set_layout(const Space *space, const ArrayRecipe *layout, Recipe *recipe);

/* Gives the kernels the width, lanes, work-group and steps likeliest to suit the arrays. */
void recipe_guess_kernels(const Space *space, Recipe *recipe);

/* Gives those kernels the next accepted width, up or down. False if none has one. */
bool recipe_step_width(const Space *space, bool wider, unsigned parts, Recipe *recipe);

/* Halves every kernel's tile steps, or else its work-group. False if they are all 1. */
bool recipe_halve_launch(const Space *space, Recipe *recipe);

/* The most bytes of one array that a work-item of this kernel holds in unrolled vectors. */
uint64_t recipe_held_bytes(const Space *space, const Recipe *recipe, unsigned kernel);

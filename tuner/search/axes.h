/* The choices that make up a recipe. Each axis is a row of one table, in axes.c. */
#pragma once

#include "tuner/search/request.h"

/* A later axis may depend on an earlier one, never the other way round. */
typedef enum {
    AXIS_STORAGE,
    AXIS_HANDOFF,
    AXIS_ORDER,
    AXIS_FOLD,
    AXIS_WIDTH,
    AXIS_LANES,
    AXIS_TILE,
    AXIS_PITCH,
    AXIS_GROUP,
    AXIS_STEPS,
    AXIS_TILE_PADDING,
    AXIS_TRANSFER,
    AXIS_COUNT
} Axis;

/* The widest access that devices make, and so all the alignment that a vector needs. */
#define VECTOR_BYTES 16

/* The first values of AXIS_PITCH. Storages, handoffs, orders and lanes start with their enums. */
enum { PITCH_TIGHT, PITCH_FOR_VECTORS, PITCH_ODD };

/* What the axes need to know. */
typedef struct {
    const Request *request;
    Plan plain; /* at the problem's real size */
} Space;

/* Parts are a bit set of arrays or of kernels, whichever the axis belongs to. */
#define ALL_PARTS UINT32_MAX

/* Values count from 0, the likeliest first. A first look tries only the glimpse. */
unsigned axis_values(Axis axis);
unsigned axis_glimpse(Axis axis);
bool axis_is_of_arrays(Axis axis);

/* Whether the array has a recipe of its own to choose. */
bool array_leads(const Workload *workload, unsigned array);

/* Gives those parts that value, and bends their other choices to suit it. Arrays that share a
 * layout follow their leader. False, with the recipe unchanged, if it applies to none of them. */
bool axis_set(const Space *space, Axis axis, unsigned value, unsigned parts, Recipe *recipe);

/* Gives the first input that layout, and those that share it the nearest that they can take. */
void recipe_set_layout(const Space *space, const ArrayRecipe *layout, Recipe *recipe);

/* Gives the kernels the width, lanes, work-group and steps likeliest to suit the arrays. */
void recipe_guess_kernels(const Space *space, Recipe *recipe);

/* Moves those kernels to the next accepted width, up or down. False if none has one. */
bool recipe_step_width(const Space *space, bool wider, unsigned parts, Recipe *recipe);

/* Halves every kernel's tile steps, or else its work-group. False if they are all 1. */
bool recipe_halve_launch(const Space *space, Recipe *recipe);

/* The most bytes of one array that a work-item of this kernel holds in unrolled vectors. */
uint64_t recipe_held_bytes(const Space *space, const Recipe *recipe, unsigned kernel);

/* Improves a candidate along the settings that need no compiling, one at a time. */
#pragma once

#include "tuner/search/search.h"

#define BIT(setting) (1U << (setting))

/* The settings that need no new program. The first keep the data and the features as they are. */
#define LAUNCH_SETTINGS \
    (BIT(SETTING_GROUP) | BIT(SETTING_STEPS) | BIT(SETTING_TILE_PADDING) | BIT(SETTING_TRANSFER))
#define FREE_SETTINGS \
    (LAUNCH_SETTINGS | BIT(SETTING_DIRECTION) | BIT(SETTING_PITCH) | BIT(SETTING_FOLD))

typedef enum { BRIEF, THOROUGH } Depth;

/* Sweeps each of these settings for all parts together and, if thorough, for each alone. `best` may
 * be NULL. */
int polish(Search *search, Candidate *best, unsigned settings, Depth depth);

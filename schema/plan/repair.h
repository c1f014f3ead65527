/* Makes a recipe's arrays suit their formats and the device, for the tuner and the defaults alike.
 */
#pragma once

#include "schema/model/device.h"
#include "schema/workload/workload.h"

#define USUAL_FOLD_TEXELS 4096

/* Gives pinned arrays their pins, takes away blocks and tiles that have no meaning, and gives 2D
 * images the nearest fold and pitch that the device takes, the same for arrays that share a layout.
 * The arrays in `reorder`, a bit set, also get another order if theirs has no meaning or is not
 * accepted. `limits` may be NULL. Whether the result works is plan_take()'s to say. */
void recipe_repair(const Workload *workload, const Format *formats, const Limits *limits,
                   const Constraints *accept, unsigned reorder, Recipe *recipe);

static inline Handoff handoff_simplest(Storage storage, bool in_place) {
    if (!in_place || storage == STORAGE_BUFFER)
        return HANDOFF_DIRECT;
    return storage == STORAGE_IMAGE ? HANDOFF_READ_WRITE : HANDOFF_VIEW;
}

/* What the accessor header is told at compile time and how much local memory it then needs. */
#pragma once

#include "schema/plan/plan.h"

/* The "-DNAME=value ..." options for one kernel. Plans with equal options share a compiled kernel.
 * The caller frees the string. NULL if out of memory. */
char *plan_build_options(const Plan *plan, unsigned kernel);

/* Whether coordinates and offsets need 64 bits. */
bool plan_needs_wide_index(const Plan *plan);

/* Whether a kernel is handed the array's buffer rather than its image. */
bool parameter_uses_buffer(const Parameter *parameter, const ArrayRecipe *recipe);

typedef struct {
    uint64_t pitch_elements, plane_elements, size_bytes;
} TileSize;

TileSize plan_tile_size(const Plan *plan, unsigned kernel);

/* Local memory for the kernel's tile or sums. */
uint64_t plan_local_bytes(const Plan *plan, unsigned kernel);

/* The points at which the kernel's body runs. */
Shape plan_domain(const Plan *plan, unsigned kernel);

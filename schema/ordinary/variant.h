/* The request that layouttune-rewrite reads from standard input, and its reply on standard output.
 * It exits with 0 whenever it has replied. One call parses once, and takes any number of recipes.
 *
 *   {"source": SOURCE, "kernel": "name", "launch": KernelLaunch, "recipes": [OrdinaryRecipe],
 *    "macros": {"cl_khr_fp64": "1", "__OPENCL_C_VERSION__": "120"}, "keepName": false}
 *
 *   {"version": 1, "asked": ["cl_khr_fp16"], "error": "why the kernel cannot be followed"}
 *   {"version": 1, "asked": [], "analysis": KernelAnalysis, "common": "text",
 *    "options": "-cl-mad-enable", "variants": [Variant or {"refused": "why"}]}
 *
 * `macros` are the driver's own. `asked` lists the names that an #if tested and that neither the
 * source, its options nor `macros` define. `common` begins with an #error for each wrong belief
 * about either kind, so a driver that differs gives a failed build and never other code.
 *
 * A program is `common` followed by the `code` of any of the variants, built with `options`.
 * With `keepName`, for one recipe, the new kernel has the old one's name. Without `launch`, the
 * analysis knows nothing of the arguments, and only the recipe that changes nothing is taken. */
#pragma once

#include "schema/ordinary/analysis.h"

/* Goes up whenever the same request may give code that behaves differently. */
#define REWRITER_VERSION 1

#define VARIANT_NAME_SIZE 160

/* A variant takes the application's arguments, in the same order, with each one that has a layout
 * replaced by the converted memory. It is right for a launch that agrees with the request's in the
 * ways that are listed here. */
typedef struct {
    char kernel[VARIANT_NAME_SIZE];
    const char *code; /* borrowed from the JSON; begins with a comment on its launch and layouts */

    bool same_grid;  /* needs the same dimensions, offset and global size */
    bool same_local; /* needs the same local size */
    uint64_t
        same_arguments; /* bit i: the same value, sampler, buffer size, or format and extents */
    uint64_t unaliased; /* bit i: that memory shares no byte with another argument */

    uint64_t offset[3], global[3]; /* with `same_grid`: what to launch */
    uint64_t local[3];             /* all 0: see variant_grid() */
    bool own_local;                /* the application's local size stays */
    bool swapped; /* without `same_grid`: the launch's first two axes change places */
} Variant;

json_t *variant_to_json(const Variant *variant);

/* Fails with -ENOTSUP and the rewriter's reason for a recipe that was refused. */
int variant_from_json(const json_t *json, Variant *ret);

/* Whether a variant that was made for the launch `made_for` is right for `launch`. */
bool variant_accepts(const Variant *variant, const KernelLaunch *made_for,
                     const KernelLaunch *launch);

/* For a launch that it accepts. local[0] is 0 if the driver chooses. */
typedef struct {
    unsigned dimensions;
    size_t offset[3], global[3], local[3];
} VariantGrid;
VariantGrid variant_grid(const Variant *variant, const KernelLaunch *launch);

/* What tuning one case of an ordinary kernel produces: Varlink type KernelResult. It holds no
 * source, and of the program's data only the integer arguments that became constants.
 * Readers ignore fields that they do not know.
 *
 *   type KernelResult (
 *     model: string, driver: string, deviceName: string, driverVersion: string,
 *     tunedAtUnixSeconds: int, program: string, name: string, case: string, launch: KernelLaunch,
 *     launches: int, sharePermille: int, rewriter: int, effort: Effort, tuningMs: int,
 *     tolerance: ?float, recipe: ?OrdinaryRecipe, reason: ?string, timing: ?Timing,
 *     options: []KernelOption, steps: ?[]KernelStep, candidates: ?[]KernelCandidate,
 *     recording: ?string, stale: ?bool
 *   )
 *   type KernelOption (recipe: OrdinaryRecipe, timeNs: int, conversionNs: int,
 *     conversionNsPerMib: ?int)
 *   type KernelStep (step: string, changed: bool, text: string)
 *   type KernelCandidate (
 *     recipe: OrdinaryRecipe, outcome: (timed, rejected, skipped, failed), reason: ?string,
 *     timeNs: ?int
 *   )
 *   type KernelLaunch (offset: []int, global: []int, local: ?[]int, arguments: []KernelArgument)
 *   type KernelArgument (
 *     kind: (scalar, local, sampler, buffer, image, null), sizeBytes: ?int, varies: ?bool,
 *     value: ?string, sameAs: ?int, overlaps: ?bool, sampler: ?(normalized: bool, addressing: int,
 * filter: int), image: ?(type: int, channelOrder: int, channelType: int, pixelBytes: int, extent:
 * []int)
 *   )
 *
 * A kernel that is left alone has a `reason`, no `recipe` and no options. It has a `timing`, which
 * is a tie, if its own launch was timed. Otherwise the first option is the winner, and the rest
 * ask less of a launch: the first whose conditions hold is the one to run. Each option was
 * verified, and was surely faster than the application's own launch.
 *
 * conversionNs is what converting costs an average launch of the recorded sequence, so a launch
 * saves plainNs - timeNs - conversionNs. `steps` has a sentence for each step of the rewriter. */
#pragma once

#include "schema/model/result.h"
#include "schema/ordinary/recipe.h"

#define KERNEL_MAX_OPTIONS 4
#define KERNEL_MAX_NAME_BYTES 255

typedef struct {
    OrdinaryRecipe recipe;
    uint64_t time_ns, conversion_ns;
    uint64_t conversion_ns_per_mib; /* of one conversion either way, over its converted memory */
} KernelOption;

/* All but the steps and candidates. Pointers are borrowed from the JSON. */
typedef struct {
    ResultOrigin origin;
    const char *program, *name;
    const char *case_key; /* kernel_case_key() */
    KernelLaunch launch;  /* what to derive the options for; other scalars read as zeroes */
    uint64_t launches;
    unsigned share_permille; /* of the time that the program spent in kernels */
    unsigned rewriter;       /* its version: under another one the result is stale */
    double tolerance;        /* relative; 0 is none */
    const char *reason;      /* why it is left alone, or NULL */
    bool timed;
    ResultTiming timing;
    unsigned option_count;
    KernelOption options[KERNEL_MAX_OPTIONS];
    const char *recording; /* its folder, or NULL */
} KernelResult;

/* Checks the whole of it, with or without its steps and candidates. */
int kernel_result_from_json(const json_t *json, KernelResult *ret);

/* What a result is stored under, beside the device's model and driver. */
uint64_t kernel_case_key(uint64_t program_key, const char *name, const KernelLaunch *launch);

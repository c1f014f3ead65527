/* Turns a recipe for an ordinary kernel into something to launch. The layer and the worker both
 * come here, so a measured time belongs to the code that applications run. Any thread may call.
 *
 * What the rewriter and the driver's compiler make is kept in the user's private cache. With a warm
 * cache, no call starts a process or compiles source. */
#pragma once

#include "client/library/opencl/opencl.h"
#include "schema/ordinary/variant.h"

/* One device of one context, which it retains. */
typedef struct VariantTarget VariantTarget;

/* `model` and `driver` are the device's keys. This is cheap. With no context and no device, only
 * variant_derive() works, and only once a kernel has been tuned for that driver. */
int variant_target_new(cl_context context, cl_device_id device, const char *model,
                       const char *driver, VariantTarget **ret);
void variant_target_free(VariantTarget *target);
DEFINE_CLEANUP(VariantTarget *, variant_target_free)

/* A kernel at the launch that it was tuned for: of a KernelResult, or of a recording. */
typedef struct {
    const json_t *source; /* see schema/ordinary/source.h */
    const char *name;
    const KernelLaunch *launch;
} KernelSubject;

/* One recipe's variant. Read its fields, and change none. */
typedef struct {
    OrdinaryRecipe recipe;
    KernelLaunch made_for;
    Variant variant;              /* with the conditions */
    uint64_t read, written;       /* bit i: the kernel may do that to memory argument i */
    const char *common, *options; /* the program is `common`, then variant.code */
    json_t *reply;                /* owns those texts */
    cl_kernel kernel;             /* NULL until it is built */
} DerivedVariant;

/* Rewrites, without compiling. -ENOTSUP with the reason if the recipe is refused. `keep_name` is
 * for printing: the new kernel has the old one's name. */
int variant_derive(VariantTarget *target, const KernelSubject *subject,
                   const OrdinaryRecipe *recipe, bool keep_name, DerivedVariant **ret);
void variant_free(DerivedVariant *derived);
DEFINE_CLEANUP(DerivedVariant *, variant_free)

/* Whether it is right for this launch. Cheap enough for every launch. */
static inline bool variant_is_right_for(const DerivedVariant *derived, const KernelLaunch *launch) {
    return variant_accepts(&derived->variant, &derived->made_for, launch);
}

/* Compiles it, and what converts its layouts. One thread at a time for each variant. */
int variant_build(VariantTarget *target, DerivedVariant *derived);

/* As every clEnqueue call takes them. */
typedef struct {
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *ret_event;
} CommandEvents;

/* Enqueues one NDRange for a launch that the variant is right for. handles[i] is argument i's
 * cl_sampler or cl_mem: the converted memory where recipe.layouts[i] is not plain. Scalars and
 * local sizes come from `launch`. */
int variant_enqueue(const DerivedVariant *derived, cl_command_queue queue,
                    const KernelLaunch *launch, void *const *handles, CommandEvents events);

/* The same for any kernel that takes the launch's arguments. */
int kernel_enqueue(cl_kernel kernel, const VariantGrid *grid, cl_command_queue queue,
                   const KernelLaunch *launch, void *const *handles, CommandEvents events);

/* Memory to hold `memory` in a layout that is not plain. Its contents are undefined. */
int shadow_new(VariantTarget *target, const MemoryLayout *layout, const LaunchArgument *memory,
               cl_mem *ret);

/* Each enqueues one command, which copies all of the memory. */
int shadow_fill(VariantTarget *target, cl_command_queue queue, const MemoryLayout *layout,
                const LaunchArgument *memory, cl_mem shadow, cl_mem plain, CommandEvents events);
int shadow_restore(VariantTarget *target, cl_command_queue queue, const MemoryLayout *layout,
                   const LaunchArgument *memory, cl_mem shadow, cl_mem plain, CommandEvents events);

/* An image of that description, for reading and writing. */
int image_new(cl_context context, const ImageDescription *image, cl_mem *ret);

/* For tuning, which takes many recipes at once and keeps nothing: the rewriter's reply. -ENOTSUP
 * with the reason if the kernel cannot be followed, or the rewriter crashes or hangs on it. */
int variant_rewrite(VariantTarget *target, const KernelSubject *subject,
                    const OrdinaryRecipe *recipes, size_t count, bool keep_name,
                    json_t **ret_reply);

/* The variant of recipes[index], not yet built. It keeps a reference to the reply. */
int variant_from_reply(json_t *reply, size_t index, const OrdinaryRecipe *recipe,
                       const KernelLaunch *made_for, DerivedVariant **ret);

/* A workload's kernels as compiled and planned for the arrays that they have been given. A launch
 * with the arrays of a recent one finds its binding here, and checks and derives nothing. */
#pragma once

#include "client/library/launch/launch.h"

/* Enough for the arrays of a few frames in flight, each swapped between passes. */
#define BINDINGS_KEPT 16

/* One serves all arrays and regions that leave its code as it is. */
typedef struct Compiled {
    struct Compiled *next;
    cl_device_id device;
    KernelCode code;
    cl_kernel kernel;
    const struct Binding *bound; /* whose arguments it holds, or NULL */
    uint64_t scalars_version;    /* ...and which scalars */
} Compiled;

/* Zeroes stand for what a kernel does not use, so keys compare as bytes. */
typedef struct {
    cl_device_id device;
    uint64_t array_ids[MAX_ARRAYS];
    uint64_t has_region, origin[MAX_RANK], extent[MAX_RANK];
} BindingKey;

typedef struct Binding {
    BindingKey key;
    Compiled *compiled;
    KernelCall call;
    Plan plan;
} Binding;

typedef struct {
    Plan plan; /* the answer's */
    cl_device_id device_id;
    Device device; /* the latest that was launched on */
    Compiled *compiled;
    struct {
        Binding *kept[BINDINGS_KEPT];
        unsigned n_made;
    } of_kernel[MAX_KERNELS];
} Bindings;

int bindings_use_device(Bindings *bindings, const QueueInfo *queue);

/* Compiles every kernel of `bindings->plan`, as one program. */
int bindings_compile(Bindings *bindings, const QueueInfo *queue);
void bindings_clear(Bindings *bindings);

/* The binding of kernel number `index`, valid until the next call for that kernel. Arrays stand in
 * the workload's order, and `launch` gives the region. A failure changes nothing. */
int bindings_find(Bindings *bindings, const QueueInfo *queue, unsigned index,
                  ltune_array *const *arrays, const ltune_launch *launch, const Binding **ret);

/* Sets only the arguments that differ from those of its compiled kernel's latest launch. */
int binding_enqueue(const Binding *binding, cl_command_queue queue, unsigned index,
                    ltune_array *const *arrays, const ScalarValue *scalars,
                    uint64_t scalars_version, Span *span);

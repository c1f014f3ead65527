#include "client/library/launch/binding.h"

#include "client/library/array/overlap.h"
#include "client/library/launch/program.h"
#include "client/library/opencl/binaries.h"
#include "schema/plan/repair.h"

#include <string.h>

int bindings_use_device(Bindings *bindings, const QueueInfo *queue) {
    Device device;

    if (bindings->device_id == queue->device)
        return 0;
    TRY(queue_describe(queue->queue, &device));
    bindings->device = device;
    bindings->device_id = queue->device;
    return 0;
}

/* Our own includes are in the text by now. What is left is the driver's to find, and may change. */
static bool includes_a_file(const char *source) {
    for (const char *at = source; at; at = strchr(at + 1, '\n')) {
        const char *first = at + strspn(at, "\n \t");

        if (*first == '#' && strncmp(first + 1 + strspn(first + 1, " \t"), "include", 7) == 0)
            return true;
    }
    return false;
}

static int compile_cached(void *userdata, cl_command_queue queue, const char *source,
                          const char *options, cl_program *ret) {
    const Device *described = userdata;
    cl_context context;
    cl_device_id device;

    TRY(queue_owners(queue, &context, &device));
    if (includes_a_file(source))
        return program_build(context, device, source, options, ret);
    return program_build_cached(context, device, binaries_key(described->model, described->driver),
                                source, options, ret);
}

static int compile(Bindings *bindings, const QueueInfo *queue, const KernelVariant *variants,
                   unsigned n) {
    cl_kernel built[MAX_KERNELS];
    int result = 0;

    TRY(variants_build_with(compile_cached, &bindings->device, queue->queue, variants, n, built));
    for (unsigned i = 0; i < n; i++) {
        Compiled *compiled = malloc(sizeof *compiled);

        if (!compiled) {
            clReleaseKernel(built[i]);
            result = fail_memory();
            continue;
        }
        *compiled =
            (Compiled){bindings->compiled, queue->device,
                       plan_kernel_code(variants[i].plan, variants[i].kernel), .kernel = built[i]};
        bindings->compiled = compiled;
    }
    return result;
}

/* Finds or compiles the code of the binding's plan, and fits the plan's work-group to it. */
static int compile_and_fit(Bindings *bindings, const QueueInfo *queue, unsigned index,
                           Binding *binding) {
    KernelCode code = plan_kernel_code(&binding->plan, index);
    Compiled *compiled = bindings->compiled;

    while (compiled &&
           (compiled->device != queue->device || !kernel_code_equal(&compiled->code, &code)))
        compiled = compiled->next;
    if (!compiled) {
        TRY(compile(bindings, queue, &(KernelVariant){&binding->plan, index}, 1));
        compiled = bindings->compiled;
    }
    binding->compiled = compiled;
    return launch_fit(queue->queue, compiled->kernel, &bindings->device.limits, &binding->plan,
                      index);
}

/* Copies, a split and whether a group is deep are part of the code, so less of them takes another
 * compile. */
static int binding_compile(Bindings *bindings, const QueueInfo *queue, unsigned index,
                           Binding *binding) {
    KernelRecipe *recipe = &binding->plan.recipe.kernels[index];

    for (;;) {
        const KernelRecipe asked = *recipe;
        int result = compile_and_fit(bindings, queue, index, binding);

        if (result == 0 && recipe->work_group[AXIS_Z] == 1 && asked.work_group[AXIS_Z] > 1)
            continue;
        if (result != -E2BIG || (asked.copies == 0 && asked.split == 0))
            return result;
        *recipe = asked;
        recipe->copies = 0;
        recipe->split = asked.split > 2 ? asked.split / 2 : 0;
        recipe->relay &= recipe->split > 0;
    }
}

int bindings_compile(Bindings *bindings, const QueueInfo *queue) {
    unsigned n_kernels = bindings->plan.workload->n_kernels;
    KernelVariant variants[MAX_KERNELS] = {0};

    for (unsigned k = 0; k < n_kernels; k++)
        variants[k] = (KernelVariant){&bindings->plan, k};
    TRY(compile(bindings, queue, variants, n_kernels));
    for (unsigned k = 0; k < n_kernels; k++)
        TRY(binding_compile(bindings, queue, k, &(Binding){.plan = bindings->plan}));
    return 0;
}

void bindings_clear(Bindings *bindings) {
    while (bindings->compiled) {
        CLEANUP(free) Compiled *compiled = bindings->compiled;

        bindings->compiled = compiled->next;
        clReleaseKernel(compiled->kernel);
    }
    for (unsigned k = 0; k < MAX_KERNELS; k++)
        for (unsigned i = 0; i < BINDINGS_KEPT; i++)
            free(bindings->of_kernel[k].kept[i]);
}

static int check_array(const Plan *plan, const QueueInfo *queue, const Parameter *parameter,
                       const ltune_array *array) {
    const char *name = plan->workload->arrays[parameter->index].name;
    const Format *given = &array->public.layout.format;
    const Format *wanted = &plan->layouts[parameter->index].format;
    bool written = parameter_is_written(parameter);

    if (array->on.context != queue->context)
        return fail(EINVAL,
                    "array %s belongs to another context than the kernel; build the kernel on a "
                    "queue of that context, or copy the array through the host",
                    name);
    if (given->type != wanted->type || given->channels != wanted->channels ||
        given->shape.rank != wanted->shape.rank)
        return fail(EINVAL, "array %s is %uD %sx%u, but the kernel was built for %uD %sx%u", name,
                    given->shape.rank, type_names.names[given->type], given->channels,
                    wanted->shape.rank, type_names.names[wanted->type], wanted->channels);
    Layout packed = layout_packed(given);
    packed.offset_bytes = array->public.layout.offset_bytes;
    if (parameter->kind == PARAMETER_SUM &&
        (array->image || !layout_same_strides(&array->public.layout, &packed)))
        return fail(EINVAL,
                    "the total %s must be a tight, interleaved buffer; take one from the answer, "
                    "and copy it afterwards",
                    name);
    if (written && array->flags & CL_MEM_READ_ONLY)
        return fail(
            EINVAL,
            "the kernel writes %s, whose memory is CL_MEM_READ_ONLY; create it CL_MEM_READ_WRITE",
            name);
    if (parameter->kind != PARAMETER_OUT && array->flags & CL_MEM_WRITE_ONLY)
        return fail(
            EINVAL,
            "the kernel reads %s, whose memory is CL_MEM_WRITE_ONLY; create it CL_MEM_READ_WRITE",
            name);
    return 0;
}

/* Against the parameters before this one. */
static int check_apart(const Workload *workload, const Kernel *kernel, const Parameter *parameter,
                       ltune_array *const *arrays) {
    const ltune_array *array = arrays[parameter->index];

    for (const Parameter *other = kernel->parameters; other < parameter; other++)
        if (parameter_is_array(other) &&
            (parameter_is_written(other) || parameter_is_written(parameter)) &&
            arrays_overlap(arrays[other->index], NULL, array, NULL, NULL))
            return fail(
                EINVAL, "%s and %s %s: use LT_INOUT to work in place, or write to another array",
                workload->arrays[other->index].name, workload->arrays[parameter->index].name,
                arrays[other->index] == array ? "are the same array" : "overlap in memory");
    return 0;
}

static int plan_take_array(Plan *plan, const Limits *limits, const Parameter *parameter,
                           const ltune_array *array) {
    Layout *layout = &plan->layouts[parameter->index];

    *layout = array->public.layout;
    if (parameter->kind == PARAMETER_INOUT && layout->recipe.handoff == HANDOFF_DIRECT) {
        layout->recipe.handoff = handoff_simplest(layout->recipe.storage, true);
        if (layout->recipe.handoff == HANDOFF_READ_WRITE && layout_fits(layout, limits) < 0)
            return fail(EOPNOTSUPP,
                        "%s cannot be changed in place: %s; use an LT_IN and an LT_OUT array",
                        plan->workload->arrays[parameter->index].name, failure());
    }
    plan->recipe.arrays[parameter->index] = layout->recipe;
    return 0;
}

static int binding_make(Bindings *bindings, const QueueInfo *queue, unsigned index,
                        ltune_array *const *arrays, Binding *binding) {
    const Workload *workload = bindings->plan.workload;
    const Kernel *kernel = &workload->kernels[index];

    TRY(bindings_use_device(bindings, queue));
    binding->plan = bindings->plan;
    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        const Parameter *parameter = &kernel->parameters[i];

        if (!parameter_is_array(parameter))
            continue;
        TRY(check_array(&bindings->plan, queue, parameter, arrays[parameter->index]));
        TRY(check_apart(workload, kernel, parameter, arrays));
        TRY(plan_take_array(&binding->plan, &bindings->device.limits, parameter,
                            arrays[parameter->index]));
    }
    binding->plan.region.used = binding->key.has_region;
    memcpy(binding->plan.region.origin, binding->key.origin, sizeof binding->key.origin);
    memcpy(binding->plan.region.extent, binding->key.extent, sizeof binding->key.extent);
    /* Not every layout can be written by several work-items a pixel. */
    if (plan_check_kernel(&binding->plan, index) < 0) {
        binding->plan.recipe.kernels[index].block_channels = 0;
        TRY(plan_check_kernel(&binding->plan, index));
    }
    TRY(binding_compile(bindings, queue, index, binding));
    kernel_call_make(&binding->plan, index, &binding->call);
    return 0;
}

static int key_make(const Plan *plan, unsigned index, ltune_array *const *arrays,
                    const ltune_launch *launch, BindingKey *key) {
    const Kernel *kernel = &plan->workload->kernels[index];

    for (unsigned i = 0; i < kernel->n_parameters; i++) {
        unsigned array = kernel->parameters[i].index;

        if (!parameter_is_array(&kernel->parameters[i]))
            continue;
        if (!arrays[array])
            return fail(EINVAL, "array %s is NULL", plan->workload->arrays[array].name);
        key->array_ids[array] = arrays[array]->id;
    }
    if (!launch->origin && !launch->extent)
        return 0;

    const Parameter *domain = kernel_domain(kernel);
    const Shape *shape = &arrays[domain->index]->public.layout.format.shape;
    Shape points = parameter_points(domain, *shape);
    if (launch->region_rank != shape->rank)
        return fail(EINVAL, "the region has %u axes, but kernel %s runs over the %u of %s",
                    launch->region_rank, kernel->name, shape->rank,
                    plan->workload->arrays[domain->index].name);
    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        uint64_t size = points.extent[axis];
        bool given = axis < shape->rank;

        key->origin[axis] = given && launch->origin ? launch->origin[axis] : 0;
        key->extent[axis] =
            given && launch->extent ? launch->extent[axis] : size - MIN(key->origin[axis], size);
        key->has_region |= key->origin[axis] != 0 || key->extent[axis] != size;
    }
    return 0;
}

int bindings_find(Bindings *bindings, const QueueInfo *queue, unsigned index,
                  ltune_array *const *arrays, const ltune_launch *launch, const Binding **ret) {
    Binding **kept = bindings->of_kernel[index].kept;
    BindingKey key = {.device = queue->device};

    TRY(key_make(&bindings->plan, index, arrays, launch, &key));
    for (unsigned i = 0; i < BINDINGS_KEPT && kept[i]; i++)
        if (memcmp(&kept[i]->key, &key, sizeof key) == 0) {
            *ret = kept[i];
            return 0;
        }

    CLEANUP(free) Binding *binding = malloc(sizeof *binding);
    if (!binding)
        return fail_memory();
    binding->key = key;
    TRY(binding_make(bindings, queue, index, arrays, binding));

    Binding **oldest = &kept[bindings->of_kernel[index].n_made++ % BINDINGS_KEPT];
    if (*oldest && (*oldest)->compiled->bound == *oldest)
        (*oldest)->compiled->bound = NULL;
    free(*oldest);
    *ret = *oldest = TAKE(binding);
    return 0;
}

int binding_enqueue(const Binding *binding, cl_command_queue queue, unsigned index,
                    ltune_array *const *arrays, const ScalarValue *scalars,
                    uint64_t scalars_version, Span *span) {
    Compiled *compiled = binding->compiled;
    const Binding *held = compiled->bound;
    bool same_scalars = held && compiled->scalars_version == scalars_version;

    if (held != binding || !same_scalars) {
        compiled->bound = NULL;
        TRY(launch_set_arguments(compiled->kernel, &binding->call, held ? &held->call : NULL,
                                 arrays, same_scalars ? NULL : scalars));
        compiled->bound = binding;
        compiled->scalars_version = scalars_version;
    }
    return launch_enqueue(queue, compiled->kernel, &binding->plan, index, &binding->call, arrays,
                          span);
}

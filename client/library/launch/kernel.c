/* The public kernel calls. */
#include "client/library/launch/launch.h"
#include "client/library/launch/program.h"
#include "client/library/launch/reuse.h"
#include "client/library/query/answer.h"
#include "schema/plan/options.h"

#include <argz.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Arrays of another size reuse a compiled kernel, unless they change its options. */
typedef struct Compiled {
    struct Compiled *next;
    unsigned index;
    char *options;
    cl_kernel kernel;
} Compiled;

typedef struct {
    ScalarValue values[MAX_SCALARS];
    bool is_set[MAX_SCALARS];
} Scalars;

struct ltune_kernel {
    pthread_mutex_t lock; /* over the scalars, and the cl_kernels' arguments */
    cl_command_queue queue;
    Device device;
    Workload *workload;
    Compiled *compiled;
    Plan plans[MAX_KERNELS]; /* for the arrays of each kernel's latest launch */
    cl_kernel current[MAX_KERNELS];
    Scalars scalars;
};

void ltune_kernel_free(ltune_kernel *kernel) {
    if (!kernel)
        return;
    while (kernel->compiled) {
        CLEANUP(free) Compiled *compiled = kernel->compiled;
        kernel->compiled = compiled->next;
        clReleaseKernel(compiled->kernel);
        free(compiled->options);
    }
    if (kernel->queue)
        clReleaseCommandQueue(kernel->queue);
    workload_free(kernel->workload);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

DEFINE_CLEANUP(ltune_kernel *, ltune_kernel_free)

static int compile(ltune_kernel *kernel, const Variant *variants, unsigned n) {
    cl_kernel built[MAX_KERNELS];
    int result = 0;

    TRY(variants_build(kernel->queue, variants, n, kernel->workload->file, built));
    for (unsigned i = 0; i < n; i++) {
        CLEANUP(free) Compiled *compiled = malloc(sizeof *compiled);
        CLEANUP(free) char *options = plan_build_options(variants[i].plan, variants[i].kernel);

        if (!compiled || !options) {
            clReleaseKernel(built[i]);
            result = fail_memory();
            continue;
        }
        *compiled = (Compiled){kernel->compiled, variants[i].kernel, TAKE(options), built[i]};
        kernel->compiled = TAKE(compiled);
    }
    return result;
}

static cl_kernel find_compiled(const ltune_kernel *kernel, unsigned index, const char *options) {
    for (const Compiled *compiled = kernel->compiled; compiled; compiled = compiled->next)
        if (compiled->index == index && strcmp(compiled->options, options) == 0)
            return compiled->kernel;
    return NULL;
}

/* Makes this the plan of one kernel's next launches. A failure changes nothing. */
static int adopt_plan(ltune_kernel *kernel, unsigned index, Plan plan) {
    CLEANUP(free) char *options = plan_build_options(&plan, index);

    if (!options)
        return fail_memory();
    if (!find_compiled(kernel, index, options))
        TRY(compile(kernel, &(Variant){&plan, index}, 1));

    cl_kernel compiled = find_compiled(kernel, index, options);
    TRY(launch_fit(kernel->queue, compiled, &kernel->device.limits, &plan, index));
    kernel->current[index] = compiled;
    kernel->plans[index] = plan;
    return 0;
}

/* Other source is read with the folder and options of the problem's own, unless it has some. */
static int read_other_source(const Workload *own, const char *source, const char *path,
                             const char *const *options, Workload **ret) {
    CLEANUP(free) char **own_options = calloc(own->options_size + 1, sizeof *own_options);
    const char *slash = own->file ? strrchr(own->file, '/') : NULL;
    char beside[PATH_MAX];

    if (!own_options)
        return fail_memory();
    if (own->options)
        argz_extract(own->options, own->options_size, own_options);
    snprintf(beside, sizeof beside, "%.*skernel.cl", slash ? (int)(slash + 1 - own->file) : 0,
             slash ? own->file : "");
    return workload_read(
        &(WorkloadText){.name = "kernel", .source = source, .source_file = path ? path : beside},
        options ? options : (const char *const *)own_options, ret);
}

/* Gives the kernel its own copy of the workload, so that it outlives the answer. */
static int adopt_workload(ltune_kernel *kernel, const ltune_answer *answer, const char *source,
                          const char *path, const char *const *options, Plan *ret) {
    const Plan *plan = answer_plan(answer);
    const Workload *own = plan->workload;

    if (source || path) {
        /* Compared once it is read, which takes out a BOM and CRs and brings in includes. */
        TRY(read_other_source(own, source, path, options, &kernel->workload));
        if (!answer_has_source(answer) || strcmp(kernel->workload->source, own->source) != 0) {
            TRY(plan_reuse(plan, kernel->workload, &kernel->device, ret));
            return workload_check_kernels(kernel->workload,
                                          &plan->layouts[own->first_input].format);
        }
        workload_free(TAKE(kernel->workload));
    } else if (options && *options) {
        return fail(EINVAL, "options need a source; those of the problem's own are set with it");
    }
    if (!answer_has_source(answer))
        return fail(EINVAL, "the source of %s is not known here: pass it, or set it on the problem",
                    own->name);
    TRY(workload_copy(own, &kernel->workload));
    *ret = *plan;
    ret->workload = kernel->workload;
    return 0;
}

int ltune_kernel_build(cl_command_queue queue, const ltune_answer *answer, const char *source,
                       ltune_kernel **ret_kernel) {
    return ltune_kernel_build_with(queue, answer, source, NULL, NULL, ret_kernel);
}

int ltune_kernel_build_with(cl_command_queue queue, const ltune_answer *answer, const char *source,
                            const char *path, const char *const *options,
                            ltune_kernel **ret_kernel) {
    Variant variants[MAX_KERNELS];
    Plan plan;

    if (!queue || !answer || !ret_kernel)
        return fail(EINVAL,
                    "ltune_kernel_build needs a queue, an answer and a place for the kernel");
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return fail_memory();
    pthread_mutex_init(&kernel->lock, NULL);
    TRY(opencl_check(clRetainCommandQueue(queue), "keeping the queue"));
    kernel->queue = queue;
    TRY(queue_describe(queue, &kernel->device));
    TRY(adopt_workload(kernel, answer, source, path, options, &plan));

    const Workload *workload = kernel->workload;
    if (workload->n_kernels == 0)
        return fail(EINVAL, "%s has no kernel to build", workload->name);
    for (unsigned i = 0; i < workload->n_scalars; i++) {
        const Scalar *scalar = &workload->scalars[i];
        kernel->scalars.is_set[i] = scalar->has_value;
        if (scalar->has_value)
            TRY(scalar_convert(scalar, scalar->value, &kernel->scalars.values[i]));
    }
    for (unsigned k = 0; k < workload->n_kernels; k++)
        variants[k] = (Variant){&plan, k};
    TRY(compile(kernel, variants, workload->n_kernels));
    for (unsigned k = 0; k < workload->n_kernels; k++)
        TRY(adopt_plan(kernel, k, plan));
    *ret_kernel = TAKE(kernel);
    return 0;
}

static int find_scalar(const ltune_kernel *kernel, const char *name) {
    if (!kernel || !name)
        return fail(EINVAL, "setting a scalar needs a kernel and a name");
    for (unsigned i = 0; i < kernel->workload->n_scalars; i++)
        if (strcmp(kernel->workload->scalars[i].name, name) == 0)
            return (int)i;
    return fail(ENOENT, "no kernel of %s has an LT_ARG named %s", kernel->workload->name, name);
}

static int set_scalar(ltune_kernel *kernel, const char *name, long double value) {
    int index = find_scalar(kernel, name);
    ScalarValue converted;

    TRY(index);
    TRY(scalar_convert(&kernel->workload->scalars[index], value, &converted));
    pthread_mutex_lock(&kernel->lock);
    kernel->scalars.values[index] = converted;
    kernel->scalars.is_set[index] = true;
    pthread_mutex_unlock(&kernel->lock);
    return 0;
}

int ltune_kernel_set_integer(ltune_kernel *kernel, const char *name, int64_t value) {
    return set_scalar(kernel, name, (long double)value);
}

int ltune_kernel_set_real(ltune_kernel *kernel, const char *name, double value) {
    return set_scalar(kernel, name, value);
}

static int check_parameter(const ltune_kernel *kernel, unsigned index, const Parameter *parameter,
                           ltune_array *const *arrays) {
    const Workload *workload = kernel->workload;

    if (!parameter_is_array(parameter))
        return 0;

    const char *name = workload->arrays[parameter->index].name;
    const ltune_array *array = arrays[parameter->index];
    if (!array)
        return fail(EINVAL, "array %s is NULL", name);
    if (array->on.queue != kernel->queue)
        return fail(EINVAL, "array %s belongs to another queue than the kernel", name);

    const Format *given = &array->public.layout.format;
    const Format *wanted = &kernel->plans[index].layouts[parameter->index].format;
    if (given->type != wanted->type || given->channels != wanted->channels ||
        given->shape.rank != wanted->shape.rank)
        return fail(EINVAL, "array %s is %uD %sx%u, but the kernel was built for %uD %sx%u", name,
                    given->shape.rank, type_names.names[given->type], given->channels,
                    wanted->shape.rank, type_names.names[wanted->type], wanted->channels);

    const Kernel *declared = &workload->kernels[index];
    for (const Parameter *other = declared->parameters; other < parameter; other++)
        if (parameter_is_array(other) && arrays[other->index] == array &&
            (parameter_is_written(other) || parameter_is_written(parameter)))
            return fail(EINVAL, "%s and %s are the same array: use LT_INOUT to work in place",
                        workload->arrays[other->index].name, name);
    return 0;
}

/* Makes one kernel's plan and code those for these arrays. */
static int bind_arrays(ltune_kernel *kernel, unsigned index, ltune_array *const *arrays) {
    const Kernel *declared = &kernel->workload->kernels[index];
    Plan plan = kernel->plans[index];
    bool changed = false;

    for (unsigned i = 0; i < declared->n_parameters; i++) {
        const Parameter *parameter = &declared->parameters[i];

        TRY(check_parameter(kernel, index, parameter, arrays));
        if (!parameter_is_array(parameter))
            continue;
        const Layout *given = &arrays[parameter->index]->public.layout;
        Layout *planned = &plan.layouts[parameter->index];
        changed |= !format_equal(&given->format, &planned->format) ||
                   !array_recipe_equal(&given->recipe, &planned->recipe);
        *planned = *given;
        plan.recipe.arrays[parameter->index] = given->recipe;
    }
    if (!changed)
        return 0;
    TRY(plan_check_kernel(&plan, index));
    return adopt_plan(kernel, index, plan);
}

/* One launch: the kernels from `first` to before `end`, with arrays in the workload's order. */
typedef struct {
    unsigned first, end;
    ltune_array *arrays[MAX_ARRAYS];
    const ltune_scalar *scalars;
    unsigned n_scalars;
} Launch;

static int launch_place_arrays(const Workload *workload, const char *name,
                               ltune_array *const *arrays, unsigned n_arrays, Launch *call) {
    unsigned count = name ? 0 : workload->n_arrays;

    while (name && strcmp(workload->kernels[call->first].name, name) != 0)
        if (++call->first == workload->n_kernels)
            return fail(ENOENT, "%s has no kernel named %s", workload->name, name);
    call->end = name ? call->first + 1 : workload->n_kernels;

    const Kernel *declared = &workload->kernels[call->first];
    for (unsigned i = 0; name && i < declared->n_parameters; i++)
        if (parameter_is_array(&declared->parameters[i]) && count++ < n_arrays)
            call->arrays[declared->parameters[i].index] = arrays[count - 1];
    if (count != n_arrays)
        return fail(EINVAL, "%s takes %u arrays, not %u", name ? name : workload->name, count,
                    n_arrays);
    if (!name)
        memcpy(call->arrays, arrays, n_arrays * sizeof *arrays);
    return 0;
}

static int launch_scalars(const ltune_kernel *kernel, const Launch *call, Scalars *ret) {
    const Workload *workload = kernel->workload;

    *ret = kernel->scalars;
    for (unsigned i = 0; i < call->n_scalars; i++) {
        const ltune_scalar *given = &call->scalars[i];
        int index = find_scalar(kernel, given->name);

        TRY(index);
        size_t size = scalar_bytes(&workload->scalars[index]);
        if (!given->value || given->size != size)
            return fail(EINVAL, "%s takes a value of %zu bytes", given->name, size);
        memcpy(&ret->values[index], given->value, size);
        ret->is_set[index] = true;
    }
    for (unsigned k = call->first; k < call->end; k++)
        for (unsigned i = 0; i < workload->kernels[k].n_parameters; i++) {
            const Parameter *parameter = &workload->kernels[k].parameters[i];

            if (parameter->kind == PARAMETER_SCALAR && !ret->is_set[parameter->index])
                return fail(EINVAL, "%s has no value yet: set it before the launch",
                            workload->scalars[parameter->index].name);
        }
    return 0;
}

static int enqueue(ltune_kernel *kernel, const Launch *call, Span *span) {
    Scalars scalars;

    TRY(launch_scalars(kernel, call, &scalars));
    for (unsigned k = call->first; k < call->end; k++)
        TRY(bind_arrays(kernel, k, call->arrays));
    for (unsigned k = call->first; k < call->end; k++)
        TRY(launch(kernel->queue, kernel->current[k], &kernel->plans[k], k, call->arrays,
                   scalars.values, span));
    return 0;
}

int ltune_kernel_launch_with(ltune_kernel *kernel, const char *name, ltune_array *const *arrays,
                             unsigned n_arrays, const ltune_scalar *scalars, unsigned n_scalars,
                             cl_event *ret_event) {
    Launch call = {.scalars = scalars, .n_scalars = n_scalars};
    Span span = {0};

    if (!kernel || !arrays || (!scalars && n_scalars > 0))
        return fail(EINVAL, "a launch needs a kernel and its arrays");
    TRY(launch_place_arrays(kernel->workload, name, arrays, n_arrays, &call));
    pthread_mutex_lock(&kernel->lock);
    int result = enqueue(kernel, &call, ret_event ? &span : NULL);
    pthread_mutex_unlock(&kernel->lock);
    if (result == 0 && ret_event)
        *ret_event = TAKE(span.last);
    span_clear(&span);
    return result;
}

int ltune_kernel_launch(ltune_kernel *kernel, ltune_array *const *arrays, unsigned n_arrays,
                        cl_event *ret_event) {
    return ltune_kernel_launch_with(kernel, NULL, arrays, n_arrays, NULL, 0, ret_event);
}

int ltune_kernel_launch_one(ltune_kernel *kernel, const char *name, ltune_array *const *arrays,
                            unsigned n_arrays, cl_event *ret_event) {
    if (!name)
        return fail(EINVAL, "a launch needs a kernel, a name and its arrays");
    return ltune_kernel_launch_with(kernel, name, arrays, n_arrays, NULL, 0, ret_event);
}

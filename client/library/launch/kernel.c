/* From an answer to a compiled kernel. */
#include "client/library/launch/kernel.h"

#include "client/library/launch/reuse.h"
#include "client/library/query/answer.h"

#include <argz.h>
#include <stdio.h>
#include <string.h>

void ltune_kernel_free(ltune_kernel *kernel) {
    if (!kernel)
        return;
    bindings_clear(&kernel->bindings);
    if (kernel->on.queue)
        clReleaseCommandQueue(kernel->on.queue);
    if (kernel->other.queue)
        clReleaseCommandQueue(kernel->other.queue);
    workload_free(kernel->workload);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

DEFINE_CLEANUP(ltune_kernel *, ltune_kernel_free)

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
            TRY(plan_reuse(plan, kernel->workload, &kernel->bindings.device, ret));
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
    QueueInfo on;

    if (!queue || !answer || !ret_kernel)
        return fail(EINVAL,
                    "ltune_kernel_build needs a queue, an answer and a place for the kernel");
    CLEANUP(ltune_kernel_free) ltune_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return fail_memory();
    pthread_mutex_init(&kernel->lock, NULL);
    TRY(queue_info(queue, NULL, &on));
    TRY(opencl_check(clRetainCommandQueue(queue), "keeping the queue"));
    kernel->on = on;
    TRY(bindings_use_device(&kernel->bindings, &on));
    TRY(adopt_workload(kernel, answer, source, path, options, &kernel->bindings.plan));
    if (kernel->workload->n_kernels == 0)
        return fail(EINVAL, "%s has no kernel to build", kernel->workload->name);
    TRY(kernel_start_scalars(kernel));
    TRY(bindings_compile(&kernel->bindings, &on));
    *ret_kernel = TAKE(kernel);
    return 0;
}

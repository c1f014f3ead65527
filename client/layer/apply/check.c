#include "client/layer/apply/check.h"

#include "client/layer/base/report.h"

#include <string.h>

typedef struct {
    const Launch *launch;
    Choice choice;
    cl_command_queue queue; /* the layer's own */
    /* At the first argument that holds each object. */
    cl_mem copies[LAUNCH_MAX_ARGUMENTS], shadows[LAUNCH_MAX_ARGUMENTS];
} Check;

static void check_at_exit(Check *check) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        clReleaseMemObject_at_exit(&check->copies[i]);
        clReleaseMemObject_at_exit(&check->shadows[i]);
    }
    clReleaseCommandQueue_at_exit(&check->queue);
}

static DeviceMemory copy_of(const Check *check, unsigned i) {
    const Memory *memory = check->launch->uses[i].memory;

    return (DeviceMemory){memory->context->handle, check->copies[i], &memory->description, 0};
}

static int copy_make(Check *check, unsigned i) {
    const Launch *launch = check->launch;
    const Memory *memory = launch->uses[i].memory;
    const LaunchArgument *description = &memory->description;
    const MemoryLayout *layout = &check->choice.option->recipe.layouts[i];
    VariantTarget *target = launch->queue->device->target;
    CLEANUP(free) void *bytes = NULL;

    if (launch->description.arguments[i].overlaps)
        return fail(ENOTSUP, "its buffers overlap, so they cannot be copied one by one");
    TRY(contents_read(launch->call->queue, memory_own_object(memory), launch->call->events,
                      &bytes));
    TRY(description->kind == ARGUMENT_IMAGE
            ? image_new(memory->context->handle, &description->image, &check->copies[i])
            : buffer_new(check->queue, CL_MEM_READ_WRITE, description->size_bytes, NULL,
                         &check->copies[i]));
    TRY(contents_write(check->queue, copy_of(check, i), bytes));
    if (layout->kind == LAYOUT_PLAIN)
        return 0;
    TRY(shadow_new(target, layout, description, &check->shadows[i]));
    return shadow_fill(target, check->queue, layout, description, check->shadows[i],
                       check->copies[i], NO_EVENTS);
}

static int winner_run(Check *check) {
    const Launch *launch = check->launch;
    const KernelLaunch *description = &launch->description;
    const DerivedVariant *variant = check->choice.variant;
    void *handles[LAUNCH_MAX_ARGUMENTS];

    if (!thread_may_wait(launch->kernel->context))
        return fail(EAGAIN, "they came from a callback, or while a user event was open");
    TRY(queue_new_private(launch->kernel->context, launch->queue->device, &check->queue));
    for (unsigned i = 0; i < description->argument_count; i++) {
        unsigned first = description->arguments[i].same_as;

        if (launch->uses[i].memory && first == i)
            TRY(copy_make(check, i));
        handles[i] = launch->uses[i].memory ? check->shadows[first] ?: check->copies[first]
                                            : launch->handles[i];
    }
    TRY(variant_enqueue(variant, check->queue, description, handles, NO_EVENTS));
    for (unsigned i = 0; i < description->argument_count; i++) {
        unsigned first = description->arguments[i].same_as;

        if (variant->written >> i & 1 && check->shadows[first])
            TRY(shadow_restore(launch->queue->device->target, check->queue,
                               &variant->recipe.layouts[i], &description->arguments[i],
                               check->shadows[first], check->copies[first], NO_EVENTS));
    }
    return opencl_check(clFinish(check->queue), "running its winner");
}

/* Returns 1 if they differ. */
static int argument_compare(const Check *check, unsigned i, cl_event original) {
    const Launch *launch = check->launch;
    const Memory *memory = launch->uses[i].memory;
    CLEANUP(free) void *expected = NULL, *found = NULL;

    TRY(contents_read(launch->call->queue, memory_own_object(memory),
                      (CommandEvents){1, &original, NULL}, &expected));
    TRY(contents_read(check->queue, copy_of(check, i), NO_EVENTS, &found));
    if (memcmp(expected, found, memory->description.size_bytes) == 0)
        return 0;

    size_t at = 0;
    while (((char *)expected)[at] == ((char *)found)[at])
        at++;
    report_log("%s: argument %u differs from byte %zu on", launch->kernel->name, i, at);
    report_message("%s gives other bits in argument %u when it is tuned%s", launch->kernel->name, i,
                   check->choice.tuned->result.tolerance > 0 ? ", as its --tolerance allows" : "");
    return 1;
}

static int results_compare(const Check *check, cl_event original) {
    bool differs = false;

    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        int r = check->copies[i] ? argument_compare(check, i, original) : 0;

        TRY(r);
        differs |= r;
    }
    report->checked_launches++;
    report->differing_launches += differs;
    choice_report(check->launch, &check->choice);
    return 0;
}

static bool admit_all(const Launch *launch, const Choice *choice) {
    (void)launch, (void)choice;
    return true;
}

static bool winner_choose(Launch *launch, Choice *ret) {
    LOCKED(&launch->kernel->context->lock);

    return choice_make(launch, admit_all, ret);
}

cl_int check_launch(Launch *launch) {
    CLEANUP(check) Check check = {.launch = launch};
    CLEANUP(clReleaseEvent) cl_event event = NULL;
    const LaunchCall *call = launch->call;

    if (!winner_choose(launch, &check.choice))
        return launch_call_pass(call, call->events.ret_event);

    int r = winner_run(&check);
    cl_int status = launch_call_pass(call, &event);
    if (status != CL_SUCCESS)
        return status;
    if (r < 0 || results_compare(&check, event) < 0)
        report_message("launches of %s were not checked: %s", launch->kernel->name, failure());
    if (call->events.ret_event)
        *call->events.ret_event = TAKE(event);
    return CL_SUCCESS;
}

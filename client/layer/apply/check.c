#include "client/layer/apply/check.h"

#include "client/layer/base/report.h"

#include <string.h>

/* A launch that leaves fewer different bytes than this in its output proves little. */
#define LEAST_VARIETY 24

typedef struct {
    const Launch *launch;
    Choice choice;
    cl_command_queue queue; /* the layer's own */
    /* At the first argument that holds each object. */
    cl_mem copies[LAUNCH_MAX_ARGUMENTS], shadows[LAUNCH_MAX_ARGUMENTS];
    TrialOutcome outcome;
} Check;

static void check_at_exit(Check *check) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++) {
        clReleaseMemObject_at_exit(&check->copies[i]);
        clReleaseMemObject_at_exit(&check->shadows[i]);
    }
    queue_end_private_at_exit(&check->queue);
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
    TRY(opencl_check(clFinish(check->queue), "copying its memory"));
    uint64_t start_ns = now_ns();
    TRY(variant_enqueue(variant, check->queue, description, handles, NO_EVENTS));
    TRY(opencl_check(clFinish(check->queue), "running its winner"));
    check->outcome.winner_ns = now_ns() - start_ns;
    for (unsigned i = 0; i < description->argument_count; i++) {
        unsigned first = description->arguments[i].same_as;

        if (variant->written >> i & 1 && check->shadows[first])
            TRY(shadow_restore(launch->queue->device->target, check->queue,
                               &variant->recipe.layouts[i], &description->arguments[i],
                               check->shadows[first], check->copies[first], NO_EVENTS));
    }
    return 0;
}

static bool is_varied(const unsigned char *bytes, size_t size) {
    bool seen[256] = {0};
    unsigned count = 0;

    for (size_t i = 0; i < size && count < LEAST_VARIETY; i++) {
        count += !seen[bytes[i]];
        seen[bytes[i]] = true;
    }
    return count == LEAST_VARIETY;
}

static bool is_written(const Check *check, unsigned first) {
    const KernelLaunch *launch = &check->launch->description;

    for (unsigned i = first; i < launch->argument_count; i++)
        if (check->choice.variant->written >> i & 1 && launch->arguments[i].same_as == first)
            return true;
    return false;
}

static int argument_compare(Check *check, unsigned i) {
    const Launch *launch = check->launch;
    const Memory *memory = launch->uses[i].memory;
    size_t size = memory->description.size_bytes, at = 0;
    CLEANUP(free) void *expected = NULL, *found = NULL;

    TRY(contents_read(launch->call->queue, memory_own_object(memory), NO_EVENTS, &expected));
    TRY(contents_read(check->queue, copy_of(check, i), NO_EVENTS, &found));
    check->outcome.telling |= is_written(check, i) && is_varied(expected, size);
    if (memcmp(expected, found, size) == 0)
        return 0;
    check->outcome.differs = true;
    while (((char *)expected)[at] == ((char *)found)[at])
        at++;
    report_log("%s: argument %u differs from byte %zu on", launch->kernel->name, i, at);
    if (!check->choice.on_trial)
        report_message(
            "%s gives other bits in argument %u when it is tuned%s", launch->kernel->name, i,
            check->choice.tuned->result.tolerance > 0 ? ", as its --tolerance may allow" : "");
    return 0;
}

static int results_compare(Check *check, cl_event original, uint64_t start_ns) {
    TRY(opencl_check(clWaitForEvents(1, &original), "running it"));
    check->outcome.original_ns = now_ns() - start_ns;
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        if (check->copies[i])
            TRY(argument_compare(check, i));
    return 0;
}

static void outcome_note(const Check *check, int result) {
    const Launch *launch = check->launch;
    LOCKED(&launch->kernel->context->lock);

    if (check->choice.on_trial) {
        adapted_note_trial(launch, check->choice.tuned, result < 0 ? NULL : &check->outcome);
    } else if (result < 0) {
        report_message("launches of %s were not checked: %s", launch->kernel->name, failure());
    } else {
        report->checked_launches++;
        report->differing_launches += check->outcome.differs;
        choice_report(launch, &check->choice);
    }
}

cl_int check_launch(const Launch *launch, const Choice *choice) {
    CLEANUP(check) Check check = {.launch = launch, .choice = *choice};
    CLEANUP(clReleaseEvent) cl_event event = NULL;
    const LaunchCall *call = launch->call;
    int r = winner_run(&check);
    uint64_t start_ns = now_ns();
    cl_int status = launch_call_pass(call, &event);

    if (status != CL_SUCCESS)
        return status;
    outcome_note(&check, r < 0 ? r : results_compare(&check, event, start_ns));
    if (call->events.ret_event)
        *call->events.ret_event = TAKE(event);
    return CL_SUCCESS;
}

/* One launch: with its winner and the shadows that it needs, or else as the application made it. */
#include "client/layer/apply/check.h"
#include "client/layer/apply/order.h"
#include "client/layer/apply/shadows.h"
#include "client/layer/apply/uses.h"
#include "client/layer/base/report.h"
#include "client/layer/objects/event.h"

#include <string.h>

/* Conversions that a case may owe before its launches have paid for them. */
#define LEAST_ALLOWANCE 4
#define MOST_ALLOWANCE 128
/* While layouts lose, this share of the kernels' time goes to trying them again. */
#define RETRY_PERCENT 1

static uint64_t conversion_ns(const Choice *choice, const Memory *memory) {
    return (uint64_t)MIN((double)choice->option->conversion_ns_per_mib *
                             (double)memory->description.size_bytes / (1 << 20),
                         1e12);
}

static bool may_take_layout(const Memory *memory, const MemoryLayout *layout, const Queue *queue) {
    bool only_queue = !queue->context->queues->next && !queue->out_of_order;

    /* PoCL crashes when it copies a sub-buffer to an image. */
    if (layout->kind == LAYOUT_IMAGE && memory != memory->root)
        return false;
    return memory->root->maps == 0 && memory->root->writers == 0 &&
           (memory->watchable || only_queue);
}

/* The tuner counted the conversions of the recorded run. This run may need far more, so the
 * context keeps an account, and converts only while that is in credit. */
static bool conversions_are_covered(Context *context, const Choice *choice, double all_ns) {
    const KernelResult *result = &choice->tuned->result;
    double recorded_ns = (double)choice->option->conversion_ns * (double)result->launches;

    if (!choice->tuned->got_allowance)
        context->balance_ns +=
            (int64_t)MIN(LEAST_ALLOWANCE * all_ns + recorded_ns, MOST_ALLOWANCE * all_ns);
    choice->tuned->got_allowance = true;
    if (context->balance_ns >= 0)
        return true;
    context->balance_ns += (int64_t)(choice->option->time_ns * RETRY_PERCENT / 100);
    return false;
}

static bool layouts_admit(const Launch *launch, const Choice *choice) {
    Context *context = launch->kernel->context;
    uint64_t new_bytes = 0;
    bool converts = false;
    double all_ns = 0;

    if (layouts_ended || context->short_of_memory || context->open_user_events > 0 ||
        launch->queue->device->description->limits.language_version < 120)
        return false;
    for (unsigned i = 0; i < launch->description.argument_count; i++) {
        const MemoryLayout *layout = &choice->option->recipe.layouts[i];
        const Memory *memory = launch->uses[i].memory;

        if (layout->kind == LAYOUT_PLAIN)
            continue;
        if (!may_take_layout(memory, layout, launch->queue))
            return false;
        int index = shadow_find(memory, layout);
        if (index < 0)
            new_bytes += memory_layout_bytes(layout, memory->description.size_bytes);
        converts |= index < 0 || !(memory->current >> index & 1);
        all_ns += (double)conversion_ns(choice, memory);
    }
    return (new_bytes == 0 || shadows_have_room(context, new_bytes)) &&
           (!converts || conversions_are_covered(context, choice, all_ns));
}

/* Over the best that the case can do without layouts. */
static int64_t layouts_saving_ns(const Choice *choice) {
    const KernelResult *result = &choice->tuned->result;
    uint64_t ns = result->timing.plain_ns;

    for (unsigned i = 0; i < result->option_count; i++)
        if (!ordinary_recipe_has_layouts(&result->options[i].recipe))
            ns = MIN(ns, result->options[i].time_ns);
    /* It may have been chosen for the sake of other kernels, which then pay for it. */
    return ns > choice->option->time_ns ? (int64_t)(ns - choice->option->time_ns) : 0;
}

typedef struct {
    Launch *launch;
    const Choice *choice;
    void *handles[LAUNCH_MAX_ARGUMENTS];
    uint64_t shadowed, kept; /* arguments that are in a shadow, and that stay there */
    cl_event first, last;    /* if the application wants an event; `first` only of several */
} TunedLaunch;

static void tuned_launch_at_exit(TunedLaunch *tuned) {
    for (uint64_t around = tuned->shadowed & ~tuned->kept; around; around &= around - 1) {
        Memory *memory = tuned->launch->uses[__builtin_ctzll(around)].memory;

        if (!memory->outdated)
            memory->current = 0;
    }
    clReleaseEvent_at_exit(&tuned->first);
    clReleaseEvent_at_exit(&tuned->last);
}

static int argument_prepare(TunedLaunch *tuned, unsigned i) {
    const MemoryLayout *layout = &tuned->choice->option->recipe.layouts[i];
    const Launch *launch = tuned->launch;
    CommandEvents events = launch->call->events;
    Memory *memory = launch->uses[i].memory;
    Use use = {memory, .kind = tuned->choice->variant->written >> i & 1 ? STEP_WRITE : STEP_READ};

    if (layout->kind != LAYOUT_PLAIN && memory->watchable) {
        order_before(memory, launch->queue);
        order_gather(memory, launch->queue);
        tuned->kept |= UINT64_C(1) << i;
    } else if (memory->context->may_have_layouts) {
        TRY(use_prepare(&use, launch->queue));
    }
    if (layout->kind == LAYOUT_PLAIN)
        return 0;
    events.ret_event = events.ret_event && !tuned->first ? &tuned->first : NULL;
    int index = shadow_make_current(memory, launch->queue, layout,
                                    conversion_ns(tuned->choice, memory), events);
    TRY(index);
    tuned->handles[i] = memory->shadows[index].handle;
    tuned->shadowed |= UINT64_C(1) << i;
    return 0;
}

/* After the variant has written a shadow. Memory that is not watched cannot stay there. */
static int shadow_written(TunedLaunch *tuned, unsigned i) {
    const Launch *launch = tuned->launch;
    Memory *memory = launch->uses[i].memory;
    CLEANUP(clReleaseEvent) cl_event restored = NULL;

    memory->current = 1U << shadow_find(memory, &tuned->choice->option->recipe.layouts[i]);
    memory->outdated = true;
    if (tuned->kept >> i & 1)
        return 0;
    int r = memory_make_current(memory, launch->queue->handle, launch->queue->device,
                                tuned->last ? &restored : NULL);
    memory->outdated = false;
    if (restored) {
        clReleaseEvent(tuned->last);
        tuned->last = TAKE(restored);
    }
    return r;
}

/* Fails only if the variant was not enqueued. */
static int tuned_enqueue(Launch *launch, const Choice *choice, cl_int *ret_status) {
    CLEANUP(tuned_launch) TunedLaunch tuned = {.launch = launch, .choice = choice};
    unsigned count = launch->description.argument_count;
    CommandEvents events = launch->call->events;
    cl_event *ret_event = events.ret_event;

    memcpy(tuned.handles, launch->handles, count * sizeof *tuned.handles);
    for (unsigned i = 0; i < count; i++)
        if (launch->uses[i].memory)
            TRY(argument_prepare(&tuned, i));
    events.ret_event = ret_event ? &tuned.last : NULL;
    TRY(variant_enqueue(choice->variant, launch->queue->handle, &launch->description, tuned.handles,
                        events));
    *ret_status = CL_SUCCESS;
    for (unsigned i = 0; i < count; i++)
        if ((tuned.shadowed & choice->variant->written) >> i & 1 && shadow_written(&tuned, i) < 0)
            *ret_status = CL_OUT_OF_RESOURCES;
    for (unsigned i = 0; i < count; i++)
        if (launch->uses[i].memory)
            order_after(launch->uses[i].memory->root, launch->queue);
    if (tuned.shadowed)
        launch->kernel->context->balance_ns += layouts_saving_ns(choice);
    if (!ret_event || *ret_status != CL_SUCCESS)
        return 0;
    if (tuned.first)
        event_add_launch(tuned.last, TAKE(tuned.first));
    *ret_event = TAKE(tuned.last);
    return 0;
}

/* What a kernel only reads stays good in its shadows. */
static void uses_refine(Launch *launch) {
    LOCKED(&launch->kernel->context->lock);

    for (unsigned i = 0; i < launch->description.argument_count; i++)
        if (launch->uses[i].memory && launch->uses[i].memory->current &&
            !(results_writes(launch->kernel, launch->queue->device) >> i & 1))
            launch->uses[i].kind = STEP_READ;
}

/* With `beside`, that choice is compared with it. */
static cl_int original_enqueue(Launch *launch, const Choice *beside) {
    const LaunchCall *call = launch->call;
    size_t count = launch->kernel->n_arguments;
    cl_int status;

    if (!launch->obstacle && launch->kernel->context->may_have_layouts)
        uses_refine(launch);
    do
        status = apply_uses_begin(call->queue, launch->uses, count)
                     ?: beside ? check_launch(launch, beside)
                               : launch_call_pass(call, call->events.ret_event);
    while (apply_uses_end(call->queue, launch->uses, count, status));
    return status;
}

typedef enum { WINNER_NONE, WINNER_ENQUEUED, WINNER_TO_COMPARE } WinnerUse;

/* Returns a WinnerUse, or the failure of the choice. */
static int winner_enqueue(Launch *launch, Choice *ret_choice, cl_int *ret_status) {
    Context *context = launch->kernel->context;
    LOCKED(&context->lock);

    if (!choice_make(launch, settings.check ? NULL : layouts_admit, ret_choice))
        return WINNER_NONE;
    if (settings.check || ret_choice->on_trial) {
        context->comparisons++;
        return WINNER_TO_COMPARE;
    }
    TRY(tuned_enqueue(launch, ret_choice, ret_status));
    choice_report(launch, ret_choice);
    return WINNER_ENQUEUED;
}

cl_int apply_launch(Launch *launch) {
    Context *context = launch->kernel->context;
    cl_int status = CL_SUCCESS;
    Choice choice;
    int r = launch->obstacle || !launch->kernel->has_options
                ? WINNER_NONE
                : winner_enqueue(launch, &choice, &status);

    if (r != WINNER_ENQUEUED)
        status = original_enqueue(launch, r == WINNER_TO_COMPARE ? &choice : NULL);
    if (r == WINNER_NONE || r == WINNER_ENQUEUED)
        return status;

    LOCKED(&context->lock);
    context->comparisons -= r == WINNER_TO_COMPARE;
    /* If the original fails too, the fault is the application's, such as a bad wait list. */
    if (r < 0 && status == CL_SUCCESS)
        option_give_up(launch->kernel, choice.tuned, choice.index, r);
    if (r == -ENOMEM)
        apply_make_room(context, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return status;
}

#include "client/layer/apply/uses.h"

#include "client/layer/apply/order.h"
#include "client/layer/apply/results.h"
#include "client/layer/apply/shadows.h"
#include "client/layer/base/report.h"

/* An application that reads reference counts all the time must not pay for it each time. */
#define MAX_STEPS_ASIDE 16

_Atomic bool layouts_ended;

int use_prepare(Use *use, Queue *queue) {
    Memory *root = use->memory->root;
    bool overwrites = use->kind == STEP_OVERWRITE && use->memory == root;

    order_before(root, queue);
    if (root->outdated && !overwrites) {
        TRY(memory_make_current(root, queue->handle, queue->device, NULL));
        order_within(queue);
        if (!root->home)
            order_fence(root, queue->handle);
    }
    use->was_current = root->current;
    use->was_outdated = root->outdated;
    root->outdated = false;
    if (use->kind != STEP_READ)
        root->current = 0;
    return 0;
}

/* The application may have released its home, or all of its queues. */
static int restore_at_home(Memory *root) {
    CLEANUP(queue_end_private) cl_command_queue own = NULL;
    Context *context = root->context;
    Queue *home = root->home && !root->home->released ? root->home : context->queues;

    if (home && root->home) {
        order_before(root, home);
        return memory_make_current(root, home->handle, context->devices, NULL);
    }
    order_leave_home(root);
    TRY(queue_new_private(context, context->devices, &own));
    order_after_fence(root, own);
    TRY(memory_make_current(root, own, context->devices, NULL));
    order_fence(root, own);
    return 0;
}

/* If it fails, the next use tries again. */
static void memory_settle(Memory *root) {
    if (root->outdated && restore_at_home(root) < 0)
        report_log("memory stays in a tuned layout for now: %s", failure());
    order_leave_home(root);
}

/* A write that is being enqueued may yet be refused, and then needs its shadow back. */
static void shadows_drop(Memory *memory) {
    for (unsigned i = 0; i < MAX_SHADOWS && !memory->outdated && memory->writers == 0; i++)
        memory_drop_shadow(memory, i);
}

void apply_settle(Memory *root, bool wait) {
    LOCKED(&root->context->lock);

    memory_settle(root);
    shadows_drop(root);
    if (wait)
        order_wait_for_fence(root);
}

typedef enum { KEEP_SHADOWS, DROP_SHADOWS, DROP_AND_WAIT } Settling;

static void context_settle(Context *context, Settling settling) {
    CLEANUP(memory_list) MemoryList list = {0};

    memory_list(&list);
    LOCKED(&context->lock);
    for (size_t i = 0; i < list.count; i++) {
        Memory *memory = list.items[i].record;

        if (memory->context == context && settling == KEEP_SHADOWS)
            memory_settle(memory);
        else if (memory->context == context)
            apply_settle(memory, settling == DROP_AND_WAIT);
    }
    context->has_homes = false;
}

void apply_user_event(Context *context) {
    LOCKED(&context->lock);

    if (context->has_homes)
        context_settle(context, KEEP_SHADOWS);
    context->open_user_events++;
}

void apply_end_layouts(void) {
    CLEANUP(memory_list) MemoryList list = {0};

    if (atomic_exchange(&layouts_ended, true))
        return;
    memory_list(&list);
    for (size_t i = 0; i < list.count; i++)
        apply_settle(list.items[i].record, true);
}

static bool shadows_shed(Context *context) {
    LOCKED(&context->lock);
    uint64_t before = context->shadow_bytes;

    report_log("device memory is short, so memory keeps its own layout from now on");
    context->short_of_memory = true;
    context_settle(context, DROP_AND_WAIT);
    return context->shadow_bytes < before;
}

bool apply_make_room(Context *context, cl_int status) {
    return (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
            status == CL_OUT_OF_HOST_MEMORY) &&
           context->shadow_bytes > 0 && shadows_shed(context);
}

void apply_keep_room(Context *context) {
    if (context->shadow_bytes > 0 && !shadows_have_room(context, 0))
        shadows_shed(context);
}

void apply_step_aside(Context *context) {
    LOCKED(&context->lock);
    bool holds = false;

    for (size_t i = 0; i < context->n_devices; i++)
        holds |= context->devices[i].target != NULL;
    if (!holds || context->comparisons > 0 || context->times_stepped_aside == MAX_STEPS_ASIDE)
        return;
    context->times_stepped_aside++;
    context_settle(context, DROP_AND_WAIT);
    results_drop_variants(context);
    for (size_t i = 0; i < context->n_devices; i++)
        variant_target_free(TAKE(context->devices[i].target));
}

static int use_begin(Use *use, cl_command_queue handle) {
    Memory *root = use->memory->root;
    Queue *queue = object_peek(OBJECT_QUEUE, handle);
    LOCKED(&root->context->lock);

    if (!queue || queue->context != root->context) {
        /* What such a queue does cannot be put in order. */
        if (handle && !queue)
            root->watchable = false;
        apply_settle(root, true);
        return root->outdated ? fail(EIO, "memory cannot be converted") : 0;
    }
    TRY(use_prepare(use, queue));
    root->writers += use->kind != STEP_READ;
    use->begun = true;
    return 0;
}

cl_int apply_uses_begin(cl_command_queue queue, Use *uses, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (uses[i].memory && uses[i].memory->context->may_have_layouts &&
            use_begin(&uses[i], queue) < 0)
            return CL_OUT_OF_RESOURCES;
    return CL_SUCCESS;
}

static void use_end(Use *use, cl_command_queue handle, cl_int status) {
    CLEANUP(object_unref) Queue *queue = object_find(OBJECT_QUEUE, handle);
    Memory *root = use->memory->root;
    LOCKED(&root->context->lock);

    if (status != CL_SUCCESS && use->was_outdated) {
        root->current = use->was_current;
        root->outdated = true;
    }
    root->writers -= use->kind != STEP_READ;
    use->begun = false;
    if (queue)
        order_after(root, queue);
}

bool apply_uses_end(cl_command_queue queue, Use *uses, size_t count, cl_int status) {
    Context *context = NULL;

    for (size_t i = count; i-- > 0;) {
        if (!uses[i].memory)
            continue;
        context = uses[i].memory->context;
        if (uses[i].begun)
            use_end(&uses[i], queue, status);
    }
    return context && apply_make_room(context, status);
}

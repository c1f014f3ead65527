/* The calls that a sequence is drawn from. */
#include "tests/layer/world.h"

#include <string.h>

static const size_t grid[] = {WIDTH, HEIGHT, 1}, origin[3];

/* One command on one or two slots, which may be the same. */
typedef struct {
    World *world;
    cl_command_queue queue;
    Slot *from, *to;
    cl_uint n_waits;
    cl_event waits[3], event;
} Command;

#define EVENTS(command) \
    (command).n_waits, (command).n_waits ? (command).waits : NULL, &(command).event

static Command command_on(World *world, unsigned queue, unsigned from, unsigned to) {
    Command command = {world, world->queues[queue], &world->slots[from], &world->slots[to],
                       .n_waits = 0};

    if (command.from->last)
        command.waits[command.n_waits++] = command.from->last;
    if (command.to->last && command.to->last != command.from->last)
        command.waits[command.n_waits++] = command.to->last;
    return command;
}

static Command command_new(World *world, unsigned from, unsigned to) {
    return command_on(world, world_draw(world, world->n_queues), from, to);
}

static void slot_follow(Slot *slot, cl_event event) {
    MUST(clRetainEvent, event);
    if (slot->last)
        clReleaseEvent(slot->last);
    slot->last = event;
}

static void command_end(Command *command) {
    cl_command_type type;
    cl_command_queue queue;

    MUST(clGetEventInfo, command->event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    MUST(clGetEventInfo, command->event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
         NULL);
    world_note(command->world, &type, sizeof type);
    must(queue != command->queue, "finding an event's queue");
    MUST(clFlush, command->queue);
    slot_follow(command->from, command->event);
    slot_follow(command->to, command->event);
    clReleaseEvent(command->event);
}

#define ENQUEUE(command, name, ...) \
    (MUST(name, (command).queue, __VA_ARGS__, EVENTS(command)), command_end(&(command)))

static unsigned any_buffer(World *world) {
    return world_draw(world, 3) ? world_draw(world, HOST_SLOT) : world_draw(world, BUFFERS);
}

static unsigned any_image(World *world) {
    return BUFFERS + world_draw(world, IMAGES);
}

/* Half of them are all of it. */
static cl_buffer_region any_range(World *world) {
    size_t words = world_draw(world, 2) ? BYTES / 4 : 1 + world_draw(world, BYTES / 4);

    return (cl_buffer_region){4 * (size_t)world_draw(world, BYTES / 4 - words + 1), 4 * words};
}

typedef struct {
    size_t at[3], size[3];
} Box;

static Box any_box(World *world, size_t pixel_bytes) {
    bool all = world_draw(world, 2);
    size_t width = all ? WIDTH : 1 + world_draw(world, WIDTH);
    size_t height = all ? HEIGHT : 1 + world_draw(world, HEIGHT);
    size_t left = world_draw(world, WIDTH - width + 1),
           top = world_draw(world, HEIGHT - height + 1);

    return (Box){{left * pixel_bytes, top, 0}, {width * pixel_bytes, height, 1}};
}

static cl_kernel kernel_ready(const Command *command, unsigned which, cl_mem from) {
    cl_kernel kernel = command->world->kernels[which];
    cl_uint k = world_draw(command->world, 4) ? 1 : 2, index = 0;

    if (which != BUMP)
        MUST(clSetKernelArg, kernel, index, sizeof(cl_mem), &from), index++;
    MUST(clSetKernelArg, kernel, index, sizeof(cl_mem), &command->to->memory);
    MUST(clSetKernelArg, kernel, index + 1, sizeof k, &k);
    return kernel;
}

static void launch(Command command, unsigned which) {
    cl_kernel kernel = kernel_ready(&command, which, command.from->memory);

    ENQUEUE(command, clEnqueueNDRangeKernel, kernel, 2, NULL, grid, NULL);
}

static void step_launch(World *world) {
    unsigned which = world_draw(world, KERNELS);
    unsigned from = which == SHADE ? any_image(world) : any_buffer(world);
    unsigned to = which == SHADE ? 2 * BUFFERS + 1 - from : any_buffer(world);

    launch(command_new(world, from, to), which);
}

static void step_launch_on_table(World *world) {
    unsigned to = any_buffer(world);
    Command command = command_new(world, to, to);
    cl_kernel kernel =
        kernel_ready(&command, world_draw(world, 2) ? BLEND : SPLIT, world->shared->table);

    ENQUEUE(command, clEnqueueNDRangeKernel, kernel, 2, NULL, grid, NULL);
}

static void step_buffer(World *world) {
    unsigned kind = world_draw(world, 7), to = any_buffer(world), from = any_buffer(world);
    Command c = command_new(world, kind < 2 ? from : to, to);
    cl_mem memory = c.to->memory;
    cl_buffer_region range = any_range(world);
    Box box = any_box(world, 4);
    cl_bool wait = world_draw(world, 2);
    void *host = world_block(world);

    if (kind == 0 && from != to)
        ENQUEUE(c, clEnqueueCopyBuffer, c.from->memory, memory, 0, range.origin, range.size);
    else if (kind == 1 && from != to && from != PART_SLOT && to != PART_SLOT) /* PoCL crashes */
        ENQUEUE(c, clEnqueueCopyBufferRect, c.from->memory, memory, origin, box.at, box.size,
                ROW_BYTES, 0, ROW_BYTES, 0);
    else if (kind == 2)
        ENQUEUE(c, clEnqueueWriteBuffer, memory, wait, range.origin, range.size, host);
    else if (kind == 3)
        ENQUEUE(c, clEnqueueFillBuffer, memory, host, 4, range.origin, range.size);
    else if (kind == 4)
        ENQUEUE(c, clEnqueueWriteBufferRect, memory, wait, box.at, origin, box.size, ROW_BYTES, 0,
                0, 0, host);
    else if (kind == 5)
        ENQUEUE(c, clEnqueueReadBufferRect, memory, wait, box.at, origin, box.size, ROW_BYTES, 0, 0,
                0, host);
    else
        ENQUEUE(c, clEnqueueReadBuffer, memory, wait, range.origin, range.size, host);
}

static void step_image(World *world) {
    unsigned kind = world_draw(world, 6), to = any_image(world);
    unsigned other = kind == 0  ? 2 * BUFFERS + 1 - to
                     : kind < 3 ? world_draw(world, PART_SLOT)
                                : to;
    Command c = command_new(world, other, to);
    cl_mem image = c.to->memory;
    Box box = any_box(world, 1);
    cl_bool wait = world_draw(world, 2);
    void *host = world_block(world);

    if (kind == 0)
        ENQUEUE(c, clEnqueueCopyImage, c.from->memory, image, origin, box.at, box.size);
    else if (kind == 1)
        ENQUEUE(c, clEnqueueCopyBufferToImage, c.from->memory, image, 0, box.at, box.size);
    else if (kind == 2)
        ENQUEUE(c, clEnqueueCopyImageToBuffer, image, c.from->memory, box.at, box.size, 0);
    else if (kind == 3)
        ENQUEUE(c, clEnqueueFillImage, image, (cl_uint[]){1, 2, 3, 4}, box.at, box.size);
    else if (kind == 4)
        ENQUEUE(c, clEnqueueWriteImage, image, wait, box.at, box.size, 0, 0, host);
    else
        ENQUEUE(c, clEnqueueReadImage, image, wait, box.at, box.size, 0, 0, host);
}

/* A kernel may read memory that is mapped for reading. */
static void step_map(World *world) {
    unsigned slot = world_draw(world, 4) ? any_buffer(world) : any_image(world);
    Command c = command_new(world, slot, slot);
    cl_map_flags flags = CL_MAP_READ | (world_draw(world, 2) ? CL_MAP_WRITE : 0);
    size_t pitch;
    char *mapped = slot < BUFFERS ? MAKE(clEnqueueMapBuffer, c.queue, c.to->memory, CL_TRUE, flags,
                                         0, BYTES, EVENTS(c))
                                  : MAKE(clEnqueueMapImage, c.queue, c.to->memory, CL_TRUE, flags,
                                         origin, grid, &pitch, NULL, EVENTS(c));

    command_end(&c);
    if (flags == CL_MAP_READ && slot < BUFFERS)
        launch(command_new(world, slot, (slot + 1) % BUFFERS), BLEND);
    world_note(world, mapped, ROW_BYTES);
    if (flags & CL_MAP_WRITE)
        memcpy(mapped, world_block(world), ROW_BYTES);
    c = command_new(world, slot, slot);
    ENQUEUE(c, clEnqueueUnmapMemObject, c.to->memory, mapped);
}

static void sub_buffer_use(World *world, unsigned slot) {
    cl_buffer_region half = {BYTES / 2, BYTES / 2};
    cl_mem part =
        MAKE(clCreateSubBuffer, world->slots[slot].memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &half);
    Command c = command_new(world, slot, slot);
    void *read = world_block(world), *written = world_block(world);

    ENQUEUE(c, clEnqueueReadBuffer, part, CL_FALSE, 0, half.size, read);
    c = command_new(world, slot, slot);
    ENQUEUE(c, clEnqueueWriteBuffer, part, CL_FALSE, 0, half.size, written);
    clReleaseMemObject(part);
}

/* The launch that is enqueued first runs last. */
static void overtake(World *world, unsigned slot) {
    cl_event gate = MAKE(clCreateUserEvent, world->shared->context);
    Command late = command_on(world, 0, slot, slot), early = late;
    cl_event held;

    late.waits[late.n_waits++] = gate;
    cl_kernel kernel = kernel_ready(&late, BUMP, NULL);
    MUST(clEnqueueNDRangeKernel, late.queue, kernel, 2, NULL, grid, NULL, late.n_waits, late.waits,
         &held);
    if (world->n_queues > 1) {
        early.queue = world->queues[1];
        launch(early, BLEND);
        MUST(clWaitForEvents, 1, &early.to->last);
    }
    MUST(clSetUserEventStatus, gate, CL_COMPLETE);
    clReleaseEvent(gate);
    late.event = held;
    command_end(&late);
}

/* Each would overwrite all of the buffer, were it not refused. */
static void step_mistake(World *world) {
    unsigned to = any_buffer(world), kind = world_draw(world, 3);
    Command c = command_new(world, (to + 1) % BUFFERS, to);
    cl_kernel kernel = kernel_ready(&c, BLEND, c.from->memory);
    void *host = world_block(world);
    cl_int status =
        kind == 0
            ? CALL(clEnqueueWriteBuffer, c.queue, c.to->memory, CL_TRUE, 4, BYTES, host, EVENTS(c))
        : kind == 1 ? CALL(clEnqueueNDRangeKernel, c.queue, kernel, 2, NULL, grid, (size_t[]){5, 1},
                           EVENTS(c))
                    : CALL(clEnqueueNDRangeKernel, c.queue, kernel, 4, NULL, grid, NULL, EVENTS(c));

    must(status == CL_SUCCESS, "making a mistake");
    world_note(world, &status, sizeof status);
}

static void callback_count(cl_event event, cl_int status, void *world) {
    (void)event;
    must(status, "a command");
    ((World *)world)->open_callbacks--;
}

static void step_events(World *world) {
    unsigned to = any_buffer(world);
    Command c = command_on(world, world_draw(world, world->n_queues), (to + 1) % BUFFERS, to);
    cl_ulong start = 0, end = 0;

    launch(c, BLEND);
    world->open_callbacks++;
    MUST(clSetEventCallback, c.to->last, CL_COMPLETE, callback_count, world);
    MUST(clWaitForEvents, 1, &c.to->last);
    cl_int statuses[] = {CALL(clGetEventProfilingInfo, c.to->last, CL_PROFILING_COMMAND_START,
                              sizeof start, &start, NULL),
                         CALL(clGetEventProfilingInfo, c.to->last, CL_PROFILING_COMMAND_END,
                              sizeof end, &end, NULL)};
    world_note(world, statuses, sizeof statuses);
    must(start > end, "timing a launch");
}

static void step_rare(World *world) {
    unsigned kind = world_draw(world, 6);

    if (kind == 0)
        sub_buffer_use(world, world_draw(world, PART_SLOT));
    else if (kind == 1)
        world_renew_queue(world, world_draw(world, world->n_queues));
    else if (kind < 4)
        overtake(world, any_buffer(world));
    else
        world_renew_slot(world, world_draw(world, SLOTS));
}

void step_random(World *world) {
    static void (*const steps[])(World *) = {
        step_launch, step_launch,          step_launch, step_launch, step_launch,
        step_launch, step_launch_on_table, step_buffer, step_buffer, step_image,
        step_map,    step_mistake,         step_events, step_rare};

    steps[world_draw(world, sizeof steps / sizeof *steps)](world);
}

void steps_tour(World *world) {
    unsigned last = world->n_queues - 1;

    launch(command_on(world, 0, 0, 1), BLEND);
    launch(command_on(world, last, 1, 1), BUMP);
    launch(command_on(world, 0, 1, HOST_SLOT), SPLIT);
    launch(command_on(world, 0, BUFFERS, BUFFERS + 1), SHADE);
    world_renew_queue(world, last);
    overtake(world, 1);
    launch(command_on(world, 0, 1, 2), BLEND);
    launch(command_on(world, 0, 2, 0), COPY);
    sub_buffer_use(world, 2);
}

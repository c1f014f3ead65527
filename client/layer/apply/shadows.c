#include "client/layer/apply/shadows.h"

#include "client/layer/apply/order.h"
#include "client/layer/base/report.h"

#include <string.h>

/* Other programs and the driver need some too. */
#define MAX_PERCENT_OF_DEVICE 75

int shadow_find(const Memory *memory, const MemoryLayout *layout) {
    for (int i = 0; i < MAX_SHADOWS; i++)
        if (memory->shadows[i].handle && memory_layout_equal(&memory->shadows[i].layout, layout))
            return i;
    return -1;
}

bool shadows_have_room(const Context *context, uint64_t more_bytes) {
    uint64_t bytes = context->memory_bytes + context->shadow_bytes + more_bytes;

    for (size_t i = 0; i < context->n_devices; i++) {
        const Device *device;

        if (context_describe(&context->devices[i], &device) < 0 ||
            bytes > device->limits.memory_bytes / 100 * MAX_PERCENT_OF_DEVICE)
            return false;
    }
    return true;
}

static void conversion_count(const Memory *memory, const Shadow *shadow) {
    memory->context->balance_ns -= (int64_t)shadow->conversion_ns;
    report->saved_ns -= (int64_t)shadow->conversion_ns;
    report->conversions++;
}

static void units_gather(const MemoryLayout *layout, const char *from, uint64_t bytes, char *ret) {
    LayoutStrides strides = memory_layout_strides(layout, bytes);
    uint64_t unit = layout->unit_bytes;

    for (uint64_t at = 0; at < bytes; at += unit) {
        uint64_t row = at / unit / layout->row_units, column = at / unit % layout->row_units;
        uint64_t block = strides.block_shift ? row >> strides.block_shift : 0;
        uint64_t place = block * strides.block +
                         (row - (block << strides.block_shift)) * strides.row +
                         column * strides.column;

        memcpy(ret + at, from + place * unit, MIN(unit, bytes - at));
    }
}

/* The only copy of the application's data is in the shadow, so there has to be a second way. */
static int restore_through_host(const Memory *memory, const Shadow *shadow,
                                cl_command_queue queue) {
    uint64_t bytes = memory->description.size_bytes;
    LaunchArgument flat = {.kind = ARGUMENT_BUFFER,
                           .size_bytes = memory_layout_bytes(&shadow->layout, bytes)};
    CLEANUP(free) void *tuned = NULL, *plain = NULL;

    report_log("converting memory on the host, after this: %s", failure());
    TRY(contents_read(queue, (DeviceMemory){memory->context->handle, shadow->handle, &flat, 0},
                      NO_EVENTS, &tuned));
    if (shadow->layout.kind != LAYOUT_BUFFER) {
        if (!(plain = malloc(bytes)))
            return fail_memory();
        units_gather(&shadow->layout, tuned, bytes, plain);
    }
    return contents_write(queue, memory_own_object(memory), plain ?: tuned);
}

int memory_make_current(Memory *memory, cl_command_queue queue, ContextDevice *device,
                        cl_event *ret_event) {
    VariantTarget *target;

    if (!memory->outdated)
        return 0;
    const Shadow *shadow = &memory->shadows[__builtin_ctz(memory->current)];
    if (context_target(memory->context, device, &target) < 0 ||
        shadow_restore(target, queue, &shadow->layout, &memory->description, shadow->handle,
                       memory->handle, (CommandEvents){.ret_event = ret_event}) < 0)
        TRY(restore_through_host(memory, shadow, queue));
    memory->outdated = false;
    conversion_count(memory, shadow);
    return 0;
}

/* The application's own object is current, so any shadow can go. */
static int shadow_add(Memory *memory, VariantTarget *target, const MemoryLayout *layout) {
    unsigned index = 0;

    while (index < MAX_SHADOWS - 1 && memory->shadows[index].handle)
        index++;
    memory_drop_shadow(memory, index);
    TRY(shadow_new(target, layout, &memory->description, &memory->shadows[index].handle));
    memory->shadows[index].layout = *layout;
    memory->context->shadow_bytes += memory_layout_bytes(layout, memory->description.size_bytes);
    return (int)index;
}

int shadow_make_current(Memory *memory, const Queue *queue, const MemoryLayout *layout,
                        uint64_t conversion_ns, CommandEvents events) {
    int index = shadow_find(memory, layout);
    VariantTarget *target;

    if (index >= 0 && memory->current >> index & 1)
        return index;
    TRY(context_target(memory->context, queue->device, &target));
    if (memory->outdated) {
        TRY(memory_make_current(memory, queue->handle, queue->device, NULL));
        order_within(queue);
    }
    if (index < 0)
        TRY(index = shadow_add(memory, target, layout));

    Shadow *shadow = &memory->shadows[index];
    TRY(shadow_fill(target, queue->handle, layout, &memory->description, shadow->handle,
                    memory->handle, events));
    order_within(queue);
    shadow->conversion_ns = conversion_ns;
    memory->current |= 1U << index;
    conversion_count(memory, shadow);
    return index;
}

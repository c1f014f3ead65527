#include "client/layer/objects/memory.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)

void uses_clear(Use *uses, size_t count) {
    for (size_t i = 0; i < count; i++)
        object_unref(TAKE(uses[i].memory));
}

void memory_drop_shadow(Memory *memory, unsigned index) {
    Shadow *shadow = &memory->shadows[index];

    if (!shadow->handle)
        return;
    clReleaseMemObject(TAKE(shadow->handle));
    memory->context->shadow_bytes -=
        memory_layout_bytes(&shadow->layout, memory->description.size_bytes);
    memory->current &= ~(1U << index);
}

static void memory_clear(void *record) {
    Memory *memory = record;

    for (unsigned i = 0; i < MAX_SHADOWS; i++)
        memory_drop_shadow(memory, i);
    if (memory->fence)
        clReleaseEvent(memory->fence);
    object_unref(memory->home);
    if (memory->root != memory)
        object_unref(memory->root);
    else
        memory->context->memory_bytes -= memory->description.size_bytes;
    context_leave(memory->context);
}

static Memory *memory_new(cl_context context, cl_mem_flags flags, LaunchArgument description,
                          const void *host, Memory *parent) {
    CLEANUP(object_unref) Memory *memory = object_new(sizeof *memory, memory_clear);

    if (!memory || !(memory->context = context_join(context)))
        return NULL;
    memory->description = description;
    if (parent) {
        memory->root = object_ref(parent->root);
        memory->flags = flags | (parent->flags & ~(flags & KERNEL_ACCESS ? KERNEL_ACCESS : 0));
        memory->start = parent->start;
        memory->end = parent->end;
        return TAKE(memory);
    }
    memory->root = memory;
    memory->flags = flags;
    memory->start = flags & CL_MEM_USE_HOST_PTR ? (uintptr_t)host : 0;
    memory->end = memory->start + description.size_bytes;
    memory->watchable = !(flags & CL_MEM_USE_HOST_PTR) && memory->context->n_devices == 1;
    memory->context->memory_bytes += description.size_bytes;
    return TAKE(memory);
}

Memory *memory_new_buffer(cl_context context, cl_mem_flags flags, size_t size, const void *host) {
    return memory_new(context, flags, (LaunchArgument){.kind = ARGUMENT_BUFFER, .size_bytes = size},
                      host, NULL);
}

Memory *memory_new_sub_buffer(Memory *parent, cl_mem_flags flags, const cl_buffer_region *region) {
    LaunchArgument description = {.kind = ARGUMENT_BUFFER, .size_bytes = region->size};
    Memory *memory = memory_new(parent->context->handle, flags, description, NULL, parent);

    if (memory) {
        memory->start += region->origin;
        memory->end = memory->start + region->size;
    }
    return memory;
}

static void image_extent(const cl_image_desc *shape, uint64_t ret[3]) {
    cl_mem_object_type type = shape->image_type;
    bool row = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_BUFFER;

    ret[0] = shape->image_width;
    ret[1] = row                                   ? 1
             : type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? shape->image_array_size
                                                   : shape->image_height;
    ret[2] = type == CL_MEM_OBJECT_IMAGE3D         ? shape->image_depth
             : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape->image_array_size
                                                   : 1;
}

Memory *memory_new_image(cl_mem handle, cl_context context, cl_mem_flags flags,
                         const cl_image_format *format, const cl_image_desc *shape,
                         const void *host, Memory *parent) {
    LaunchArgument description = {.kind = ARGUMENT_IMAGE};
    ImageDescription *image = &description.image;
    size_t pixel_bytes;

    if (shape->num_mip_levels > 1 || shape->num_samples > 0 ||
        clGetImageInfo(handle, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes, NULL) !=
            CL_SUCCESS)
        return NULL;
    *image = (ImageDescription){.type = shape->image_type,
                                .channel_order = format->image_channel_order,
                                .channel_type = format->image_channel_data_type,
                                .pixel_bytes = (uint32_t)pixel_bytes};
    image_extent(shape, image->extent);
    description.size_bytes = pixel_bytes * image->extent[0] * image->extent[1] * image->extent[2];
    if (pixel_bytes == 0 || pixel_bytes > 16)
        return NULL;

    Memory *memory = memory_new(context, flags, description, host, parent);
    if (memory && !parent) {
        uint64_t slices = image->extent[image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2];
        uint64_t padded_bytes = MAX(shape->image_row_pitch * image->extent[1] * image->extent[2],
                                    shape->image_slice_pitch * slices);

        memory->end = MAX(memory->end, memory->start + padded_bytes);
    }
    return memory;
}

int memory_add(cl_mem handle, Memory *memory) {
    memory->handle = handle;
    return object_add(OBJECT_MEMORY, handle, memory);
}

bool memories_overlap(const Memory *a, const Memory *b) {
    return (a->root == b->root || (a->flags & b->flags & CL_MEM_USE_HOST_PTR)) &&
           a->start < b->end && b->start < a->end;
}

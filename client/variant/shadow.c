/* Copies of memory in other layouts, and the conversions between the two. */
#include "client/variant/target.h"

#include <string.h>

int image_new(cl_context context, const ImageDescription *image, cl_mem *ret) {
    cl_image_format format = {image->channel_order, image->channel_type};
    cl_image_desc shape = {.image_type = image->type, .image_width = image->extent[0]};
    cl_int status;

    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        shape.image_array_size = image->extent[1];
    else if (image->type != CL_MEM_OBJECT_IMAGE1D && image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        shape.image_height = image->extent[1];
    if (image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        shape.image_array_size = image->extent[2];
    if (image->type == CL_MEM_OBJECT_IMAGE3D)
        shape.image_depth = image->extent[2];

    CLEANUP(clReleaseMemObject) cl_mem pixels = NULL;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        shape.buffer = pixels = clCreateBuffer(
            context, CL_MEM_READ_WRITE, image->extent[0] * image->pixel_bytes, NULL, &status);
        TRY(opencl_check(status, "allocating an image"));
    }
    *ret = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, &status);
    return opencl_check(status, "allocating an image");
}

int shadow_new(VariantTarget *target, const MemoryLayout *layout, const LaunchArgument *memory,
               cl_mem *ret) {
    cl_int status;

    TRY(memory_layout_check(layout, memory));
    if (layout->kind == LAYOUT_IMAGE) {
        ImageDescription image = memory_layout_image(layout, memory->size_bytes);

        return image_new(target->context, &image, ret);
    }
    *ret = clCreateBuffer(target->context, CL_MEM_READ_WRITE,
                          memory_layout_bytes(layout, memory->size_bytes), NULL, &status);
    return opencl_check(status, "allocating a buffer");
}

static bool needs_converter(const MemoryLayout *layout) {
    return layout->kind == LAYOUT_PITCHED || layout->kind == LAYOUT_TRANSPOSED;
}

int shadow_prepare(VariantTarget *target, const MemoryLayout *layout) {
    int r = 0;

    if (!needs_converter(layout))
        return 0;
    pthread_mutex_lock(&target->lock);
    if (!target->conversions)
        r = target_compile(target, layout_conversion_source, "", &target->conversions);
    pthread_mutex_unlock(&target->lock);
    return r;
}

static int converter_find(VariantTarget *target, const char *name, cl_kernel *ret) {
    size_t i = 0;
    cl_int status;

    while (i < MAX_CONVERTERS && target->converters[i].kernel &&
           strcmp(target->converters[i].name, name) != 0)
        i++;
    if (i == MAX_CONVERTERS)
        return fail(ENOSPC, "there are too many kinds of conversion");
    if (!target->converters[i].kernel) {
        target->converters[i].name = name;
        target->converters[i].kernel = clCreateKernel(target->conversions, name, &status);
        TRY(opencl_check(status, "creating a kernel"));
    }
    *ret = target->converters[i].kernel;
    return 0;
}

/* The target's lock is held. */
static int converter_enqueue(VariantTarget *target, cl_command_queue queue,
                             const LayoutConversion *conversion, cl_mem from, cl_mem to,
                             CommandEvents events) {
    const char *doing = "converting a layout";
    cl_kernel kernel;

    TRY(converter_find(target, conversion->kernel, &kernel));
    TRY(opencl_check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &from), doing));
    TRY(opencl_check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &to), doing));
    TRY(opencl_check(clSetKernelArg(kernel, 2, sizeof conversion->shape, conversion->shape),
                     doing));
    return opencl_check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, conversion->global,
                                               conversion->local, events.wait_count,
                                               events.wait_list, events.ret_event),
                        doing);
}

static int image_copy(cl_command_queue queue, const ImageDescription *image, cl_mem from, cl_mem to,
                      bool from_image, CommandEvents events) {
    const size_t origin[3] = {0}, region[] = {image->extent[0], image->extent[1], image->extent[2]};
    cl_int status =
        from_image
            ? clEnqueueCopyImageToBuffer(queue, from, to, origin, region, 0, events.wait_count,
                                         events.wait_list, events.ret_event)
            : clEnqueueCopyBufferToImage(queue, from, to, 0, origin, region, events.wait_count,
                                         events.wait_list, events.ret_event);

    return opencl_check(status, "copying between an image and a buffer");
}

static int convert(VariantTarget *target, cl_command_queue queue, const MemoryLayout *layout,
                   const LaunchArgument *memory, cl_mem from, cl_mem to, bool to_plain,
                   CommandEvents events) {
    if (layout->kind == LAYOUT_BUFFER)
        return image_copy(queue, &memory->image, from, to, !to_plain, events);
    if (layout->kind == LAYOUT_IMAGE) {
        ImageDescription image = memory_layout_image(layout, memory->size_bytes);

        return image_copy(queue, &image, from, to, to_plain, events);
    }

    LayoutConversion conversion = memory_layout_conversion(layout, memory->size_bytes, to_plain);
    TRY(shadow_prepare(target, layout));
    pthread_mutex_lock(&target->lock);
    int r = converter_enqueue(target, queue, &conversion, from, to, events);
    pthread_mutex_unlock(&target->lock);
    return r;
}

int shadow_fill(VariantTarget *target, cl_command_queue queue, const MemoryLayout *layout,
                const LaunchArgument *memory, cl_mem shadow, cl_mem plain, CommandEvents events) {
    return convert(target, queue, layout, memory, plain, shadow, false, events);
}

int shadow_restore(VariantTarget *target, cl_command_queue queue, const MemoryLayout *layout,
                   const LaunchArgument *memory, cl_mem shadow, cl_mem plain,
                   CommandEvents events) {
    return convert(target, queue, layout, memory, shadow, plain, true, events);
}

#include "client/library/array/window.h"

static int window_load(cl_command_queue queue, const Window *window, Span *span) {
    cl_event event;

    if (!window->image)
        return 0;
    TRY(opencl_check(clEnqueueCopyImageToBuffer(queue, window->image, window->buffer,
                                                window->origin, window->region,
                                                window->offset_bytes, AFTER(span), &event),
                     "copying an image into a buffer"));
    span_add(span, event);
    return 0;
}

int window_commit(cl_command_queue queue, const Window *window, Span *span) {
    cl_event event;

    if (!window->image)
        return 0;
    TRY(opencl_check(clEnqueueCopyBufferToImage(queue, window->buffer, window->image,
                                                window->offset_bytes, window->origin,
                                                window->region, AFTER(span), &event),
                     "copying a buffer into an image"));
    span_add(span, event);
    return 0;
}

static int window_open(const ltune_array *array, const Copy *copy, View *view, Window *ret) {
    const Layout *layout = &array->public.layout;

    if (layout->recipe.storage == STORAGE_IMAGE) {
        uint64_t pitch = layout->image.pitch_bytes, first_row = view->offset / pitch;
        uint64_t rows = divide_up(view->offset + copy_reach_bytes(copy, view), pitch) - first_row;

        *ret = (Window){.image = array->image,
                        .origin = {0, first_row, 0},
                        .region = {layout->image.width_texels, rows, 1}};
        if (!array->buffer) {
            view->offset -= (int64_t)(first_row * pitch);
            return buffer_new(array->on.queue, CL_MEM_READ_WRITE, rows * pitch, NULL, &ret->buffer);
        }
        ret->offset_bytes = first_row * pitch;
    }
    TRY(opencl_check(clRetainMemObject(array->buffer), "keeping a buffer"));
    ret->buffer = array->buffer;
    return 0;
}

int window_open_source(cl_command_queue queue, const ltune_array *array, Copy *copy, Span *span,
                       Window *ret) {
    TRY(window_open(array, copy, &copy->from, ret));
    return window_load(queue, ret, span);
}

int window_open_target(const ltune_array *array, Copy *copy, Span *span, Window *ret) {
    TRY(window_open(array, copy, &copy->to, ret));
    if (copy_bytes(copy) == format_packed_bytes(&array->public.layout.format))
        return 0;
    return window_load(array->on.queue, ret, span);
}

void window_close(Window *window) {
    if (window->buffer)
        clReleaseMemObject(window->buffer);
}

static Window whole_image(const ltune_array *array, cl_mem buffer) {
    const Layout *layout = &array->public.layout;

    return (Window){.buffer = buffer,
                    .image = array->image,
                    .region = {layout->image.width_texels, layout->image.height_texels, 1}};
}

/* An image over a buffer may have gaps between its rows, which a copy of the image would close. */
static int copy_underlying(const ltune_array *array, cl_mem to, cl_mem from, Span *span) {
    if (to == from)
        return 0;
    return buffer_copy(array->on.queue, to, 0, from, 0, array->public.layout.size_bytes, span);
}

int array_image_to_buffer(const ltune_array *array, cl_mem buffer, Span *span) {
    Window window = whole_image(array, buffer);

    if (array->public.layout.recipe.storage != STORAGE_IMAGE)
        return copy_underlying(array, buffer, array->buffer, span);
    return window_load(array->on.queue, &window, span);
}

int array_buffer_to_image(cl_mem buffer, ltune_array *array, Span *span) {
    Window window = whole_image(array, buffer);

    if (array->public.layout.recipe.storage != STORAGE_IMAGE)
        return copy_underlying(array, array->buffer, buffer, span);
    return window_commit(array->on.queue, &window, span);
}

/* Fills and copies on the device. */
#include "client/library/array/enqueue.h"
#include "client/library/array/overlap.h"
#include "client/library/array/window.h"

#include <string.h>

int arrays_check_alike(const ltune_array *to, const ltune_array *from) {
    if (!to || !from)
        return fail(EINVAL, "a copy needs two arrays, but one is NULL");

    const Format *a = &from->public.layout.format, *b = &to->public.layout.format;
    if (a->type != b->type || a->channels != b->channels || a->shape.rank != b->shape.rank)
        return fail(EINVAL,
                    "cannot copy %uD %sx%u into %uD %sx%u: type, channels and rank must be equal",
                    a->shape.rank, type_names.names[a->type], a->channels, b->shape.rank,
                    type_names.names[b->type], b->channels);
    if (to->on.context != from->on.context)
        return fail(EINVAL, "the arrays belong to different contexts; copy through the host");
    return 0;
}

static int copy_from_buffer(ltune_array *to, Copy *copy, cl_mem from, Span *span) {
    WINDOW_CLEANUP Window target = {0};

    TRY(window_open_target(to, copy, span, &target));
    TRY(copy_enqueue(to, copy, target.buffer, from, span));
    return window_commit(to->on.queue, &target, span);
}

static int copy_between(ltune_array *to, const ltune_array *from, Copy *copy, Span *span) {
    WINDOW_CLEANUP Window source = {0};

    TRY(window_open_source(to->on.queue, from, copy, span, &source));
    return copy_from_buffer(to, copy, source.buffer, span);
}

int array_convert(ltune_array *to, const ltune_array *from, Span *span) {
    TRY(arrays_check_alike(to, from));

    const Layout *source = &from->public.layout, *target = &to->public.layout;
    char texts[2][SHAPE_TEXT_SIZE];
    Copy copy, from_side;

    if (!format_equal(&source->format, &target->format))
        return fail(EINVAL, "cannot copy a %s array into a %s one; copy a region instead",
                    shape_format(&source->format.shape, texts[0]),
                    shape_format(&target->format.shape, texts[1]));
    if (to->id == from->id)
        return 0;
    if (arrays_overlap(to, NULL, from, NULL, NULL))
        return fail(EINVAL, "the two arrays overlap in memory; copy through a third");
    if (!source->foreign && !target->foreign && layout_same_strides(source, target) &&
        source->size_bytes == target->size_bytes) {
        if (source->recipe.storage != STORAGE_IMAGE)
            return array_buffer_to_image(from->buffer, to, span);
        ltune_array from_here = *from;
        from_here.on = to->on;
        if (target->recipe.storage != STORAGE_IMAGE)
            return array_image_to_buffer(&from_here, to->buffer, span);
    }
    TRY(copy_from_region(target, NULL, NULL, &copy));
    TRY(copy_from_region(source, NULL, NULL, &from_side));
    copy.from = from_side.from;
    return copy_between(to, from, &copy, span);
}

int array_copy_region(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                      const uint64_t *from_origin, const uint64_t *extent, Span *span) {
    Copy copy, to_side;

    TRY(arrays_check_alike(to, from));
    TRY(copy_from_region(&from->public.layout, from_origin, extent, &copy));
    int any = copy_from_region(&to->public.layout, to_origin, copy.extent, &to_side);
    if (any <= 0)
        return any;
    if (arrays_overlap(to, to_origin, from, from_origin, copy.extent))
        return fail(EINVAL, "the two regions overlap in memory; copy through a second array");
    copy.to = to_side.to;
    return copy_between(to, from, &copy, span);
}

/* A whole array of one value needs no kernel. */
static int fill_with_element(ltune_array *array, Copy *copy, const void *element, Span *span) {
    WINDOW_CLEANUP Window target = {0};
    cl_event event;

    TRY(window_open_target(array, copy, span, &target));
    TRY(opencl_check(clEnqueueFillBuffer(array->on.queue, target.buffer, element,
                                         copy->element_bytes, 0, copy_reach_bytes(copy, &copy->to),
                                         AFTER(span), &event),
                     "filling a buffer"));
    span_add(span, event);
    return window_commit(array->on.queue, &target, span);
}

int array_fill(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
               const void *pixel, Span *span) {
    Copy copy;

    if (!pixel)
        return fail(EINVAL, "a fill needs an array and a pixel, but one is NULL");
    int any = copy_from_region(&array->public.layout, origin, extent, &copy);
    if (any <= 0)
        return any;

    size_t element_bytes = copy.element_bytes;
    size_t pixel_bytes = element_bytes * copy.extent[CHANNEL_AXIS];
    if (!copy.to.foreign &&
        copy_bytes(&copy) == format_packed_bytes(&array->public.layout.format) &&
        memcmp(pixel, (const char *)pixel + element_bytes, pixel_bytes - element_bytes) == 0)
        return fill_with_element(array, &copy, pixel, span);

    CLEANUP(clReleaseMemObject) cl_mem source = NULL;
    TRY(buffer_new(array->on.queue, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, pixel_bytes,
                   (void *)pixel, &source));
    copy.from = (View){.stride[CHANNEL_AXIS] = copy.element_bytes};
    return copy_from_buffer(array, &copy, source, span);
}

/* Fills and copies on the device. */
#include "client/library/array/copier.h"
#include "client/library/array/enqueue.h"
#include "client/library/array/window.h"

#include <string.h>

static int check_alike(const ltune_array *to, const ltune_array *from) {
    if (!to || !from)
        return fail(EINVAL, "a copy needs two arrays, but one is NULL");

    const Format *a = &from->public.layout.format, *b = &to->public.layout.format;
    if (a->type != b->type || a->channels != b->channels || a->shape.rank != b->shape.rank)
        return fail(EINVAL,
                    "cannot copy %uD %sx%u into %uD %sx%u: type, channels and rank must be equal",
                    a->shape.rank, type_names.names[a->type], a->channels, b->shape.rank,
                    type_names.names[b->type], b->channels);
    if (!copier_share_context(to->copier, from->copier))
        return fail(EINVAL, "the arrays belong to different contexts; copy through the host");
    return 0;
}

/* Holds `queue` back until `other` has done what it was given so far. */
static int queue_follow(cl_command_queue queue, cl_command_queue other) {
    const char *doing = "ordering two queues";
    CLEANUP(clReleaseEvent) cl_event marker = NULL;

    if (queue == other)
        return 0;
    TRY(opencl_check(clEnqueueMarkerWithWaitList(other, 0, NULL, &marker), doing));
    TRY(opencl_check(clFlush(other), doing));
    return opencl_check(clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL), doing);
}

static int copy_from_buffer(ltune_array *to, Copy *copy, cl_mem from, Span *span) {
    WINDOW_CLEANUP Window target = {0};

    TRY(window_open_target(to, copy, span, &target));
    TRY(copy_enqueue(to, copy, target.buffer, from, span));
    return window_commit(to->queue, &target, span);
}

static int copy_between(ltune_array *to, const ltune_array *from, Copy *copy, Span *span) {
    WINDOW_CLEANUP Window source = {0};

    TRY(queue_follow(to->queue, from->queue));
    TRY(window_open_source(to->queue, from, copy, span, &source));
    TRY(copy_from_buffer(to, copy, source.buffer, span));
    return queue_follow(from->queue, to->queue);
}

int array_convert(ltune_array *to, const ltune_array *from, Span *span) {
    TRY(check_alike(to, from));

    const Layout *source = &from->public.layout, *target = &to->public.layout;
    char texts[2][SHAPE_TEXT_SIZE];
    Copy copy, from_side;

    if (!format_equal(&source->format, &target->format))
        return fail(EINVAL, "cannot copy a %s array into a %s one; copy a region instead",
                    shape_format(&source->format.shape, texts[0]),
                    shape_format(&target->format.shape, texts[1]));
    if (to == from)
        return 0;
    if (to->queue == from->queue && layout_same_strides(source, target) &&
        source->size_bytes == target->size_bytes) {
        if (source->recipe.storage != STORAGE_IMAGE)
            return array_buffer_to_image(from->buffer, to, span);
        if (target->recipe.storage != STORAGE_IMAGE)
            return array_image_to_buffer(from, to->buffer, span);
    }
    TRY(copy_from_region(target, NULL, NULL, &copy));
    TRY(copy_from_region(source, NULL, NULL, &from_side));
    copy.from = from_side.from;
    return copy_between(to, from, &copy, span);
}

int ltune_array_copy(ltune_array *to, const ltune_array *from) {
    return array_convert(to, from, NULL);
}

static bool regions_overlap(const uint64_t *a, const uint64_t *b, const uint64_t *extent,
                            unsigned rank) {
    for (unsigned axis = 0; axis < rank; axis++) {
        uint64_t a_start = a ? a[axis] : 0, b_start = b ? b[axis] : 0;

        if (MAX(a_start, b_start) - MIN(a_start, b_start) >= extent[axis])
            return false;
    }
    return true;
}

int ltune_array_copy_region(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                            const uint64_t *from_origin, const uint64_t *extent) {
    Copy copy, to_side;

    TRY(check_alike(to, from));
    TRY(copy_from_region(&from->public.layout, from_origin, extent, &copy));
    int any = copy_from_region(&to->public.layout, to_origin, copy.extent, &to_side);
    if (any <= 0)
        return any;
    if (to == from &&
        regions_overlap(to_origin, from_origin, copy.extent, to->public.layout.format.shape.rank))
        return fail(EINVAL, "the two regions of the array overlap; copy through a second array");
    copy.to = to_side.to;
    return copy_between(to, from, &copy, NULL);
}

/* A whole array of one value needs no kernel. */
static int fill_with_element(ltune_array *array, Copy *copy, const void *element) {
    WINDOW_CLEANUP Window target = {0};

    TRY(window_open_target(array, copy, NULL, &target));
    TRY(opencl_check(clEnqueueFillBuffer(array->queue, target.buffer, element, copy->element_bytes,
                                         0, copy_reach_bytes(copy, &copy->to), 0, NULL, NULL),
                     "filling a buffer"));
    return window_commit(array->queue, &target, NULL);
}

int ltune_array_fill(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
                     const void *pixel) {
    Copy copy;

    if (!array || !pixel)
        return fail(EINVAL, "a fill needs an array and a pixel, but one is NULL");
    int any = copy_from_region(&array->public.layout, origin, extent, &copy);
    if (any <= 0)
        return any;

    size_t element_bytes = copy.element_bytes;
    size_t pixel_bytes = element_bytes * copy.extent[CHANNEL_AXIS];
    if (copy_bytes(&copy) == format_packed_bytes(&array->public.layout.format) &&
        memcmp(pixel, (const char *)pixel + element_bytes, pixel_bytes - element_bytes) == 0)
        return fill_with_element(array, &copy, pixel);

    CLEANUP(clReleaseMemObject) cl_mem source = NULL;
    TRY(buffer_new(array->queue, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, pixel_bytes,
                   (void *)pixel, &source));
    copy.from = (View){.stride[CHANNEL_AXIS] = copy.element_bytes};
    return copy_from_buffer(array, &copy, source, NULL);
}

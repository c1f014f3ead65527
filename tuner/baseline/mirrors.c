/* The memory that the original kernels run on. */
#include "tuner/baseline/originals.h"

#include <string.h>

static int image_copy(const Baseline *baseline, const ImageDescription *image, cl_mem handle,
                      cl_mem buffer, bool to_image) {
    const size_t origin[3] = {0}, region[] = {image->extent[0], image->extent[1], image->extent[2]};
    cl_command_queue queue = baseline->session->queue;

    return opencl_check(
        to_image
            ? clEnqueueCopyBufferToImage(queue, buffer, handle, 0, origin, region, 0, NULL, NULL)
            : clEnqueueCopyImageToBuffer(queue, handle, buffer, origin, region, 0, 0, NULL, NULL),
        "copying between an image and a buffer");
}

/* A recorded buffer that is larger than the array is taken to have padded rows. */
static int strides_read(const Baseline *baseline, const Format *format, const json_t *described,
                        uint64_t recorded_bytes, int64_t ret[N_AXES]) {
    uint64_t rows = shape_pixels(&format->shape) / format->shape.extent[0];
    unsigned rank = format->shape.rank, order = ORDER_INTERLEAVED;
    json_t *given = NULL;
    Layout layout;

    TRY(field_array(described, "strideBytes", OPTIONAL, &given));
    TRY(field_enum(described, "order", OPTIONAL, &order_names, &order));
    TRY(layout_compute(format, &(ArrayRecipe){.order = order}, &layout));
    for (unsigned i = 0; i <= rank; i++)
        ret[i] = (int64_t)(i < rank ? layout.stride_bytes[i] : layout.channel_stride_bytes);
    if (rank == 2 && !json_is_object(described) && recorded_bytes > layout.size_bytes &&
        recorded_bytes % (rows * type_bytes(format->type)) == 0)
        ret[AXIS_Y] = (int64_t)(recorded_bytes / rows);
    if (given && json_array_size(given) != rank + 1)
        return fail(EINVAL,
                    "strideBytes needs %u entries: one for each axis, then one for the channels",
                    rank + 1);
    for (size_t i = 0; i < json_array_size(given); i++)
        TRY(value_count(baseline, json_array_get(given, i), (uint64_t *)&ret[i]));
    return 0;
}

static int buffer_mirror_open(Baseline *baseline, Mirror *mirror, const Layout *packed,
                              const json_t *described, uint64_t recorded_bytes) {
    const Format *format = &packed->format;
    cl_command_queue queue = baseline->session->queue;
    int64_t strides[N_AXES];
    uint64_t offset = 0;
    Layout layout;

    TRY(strides_read(baseline, format, described, recorded_bytes, strides));
    if (json_object_get(described, "offsetBytes"))
        TRY(value_count(baseline, json_object_get(described, "offsetBytes"), &offset));
    TRY(layout_from_strides(format, offset, strides, &layout));
    if (recorded_bytes && recorded_bytes < offset + layout.size_bytes)
        return fail(EINVAL,
                    "the recorded buffer has %llu bytes, but the array needs %llu; tune with the "
                    "recorded type and shape",
                    LLU(recorded_bytes), LLU(offset + layout.size_bytes));

    /* A kernel may touch the padding after the last pixel. */
    uint64_t size = MAX(recorded_bytes, offset + layout.size_bytes);
    for (unsigned axis = 0; !recorded_bytes && axis < format->shape.rank; axis++)
        size = MAX(size, offset + layout.stride_bytes[axis] * format->shape.extent[axis]);
    if (size == packed->size_bytes && layout_same_strides(&layout, packed)) {
        mirror->handle = mirror->packed->buffer;
        return opencl_check(clRetainMemObject(mirror->handle), "keeping a buffer");
    }
    TRY(buffer_new(queue, CL_MEM_READ_WRITE, size, NULL, &mirror->handle));
    return ltune_array_wrap(queue, mirror->handle, (ltune_type)format->type, format->channels,
                            format->shape.rank, format->shape.extent, offset, strides,
                            &mirror->strided);
}

int mirror_open(Baseline *baseline, unsigned array, const json_t *described,
                const LaunchArgument *shape, cl_mem *ret) {
    const Layout *layout = &baseline->plain.layouts[array];
    Mirror *mirror = &baseline->mirrors[array];

    if (!mirror->packed) {
        ltune_array *packed;

        TRY(array_new(baseline->session->queue, layout, NULL, &packed));
        mirror->packed = packed;
        if (shape->kind == ARGUMENT_BUFFER)
            TRY(buffer_mirror_open(baseline, mirror, layout, described, shape->size_bytes));
        else if (shape->size_bytes != layout->size_bytes)
            return fail(EINVAL,
                        "the image has %llu bytes, but the array %llu; tune with the recorded type "
                        "and shape",
                        LLU(shape->size_bytes), LLU(layout->size_bytes));
        else
            TRY(image_new(baseline->session->context, &shape->image, &mirror->handle));
        if (shape->kind == ARGUMENT_IMAGE)
            mirror->image = shape->image;
    }
    *ret = mirror->handle;
    return 0;
}

int extra_open(Baseline *baseline, const char *name, const LaunchArgument *shape, void *contents,
               cl_mem *ret) {
    cl_command_queue queue = baseline->session->queue;
    Extra *extra = baseline->extras;

    while (extra < baseline->extras + baseline->n_extras && strcmp(extra->name, name) != 0)
        extra++;
    if (extra == baseline->extras + MAX_EXTRAS)
        return fail(E2BIG, "a baseline has at most %d buffers besides the workload's", MAX_EXTRAS);
    if (extra == baseline->extras + baseline->n_extras) {
        baseline->n_extras++;
        snprintf(extra->name, sizeof extra->name, "%s", name);
        extra->shape = *shape;
        TRY(buffer_new(queue, CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0),
                       shape->size_bytes, contents, &extra->contents));
        if (!contents)
            TRY(opencl_check(clEnqueueFillBuffer(queue, extra->contents, &(cl_uchar){0}, 1, 0,
                                                 shape->size_bytes, 0, NULL, NULL),
                             "zeroing a buffer"));
        TRY(shape->kind == ARGUMENT_IMAGE
                ? image_new(baseline->session->context, &shape->image, &extra->handle)
                : buffer_new(queue, CL_MEM_READ_WRITE, shape->size_bytes, NULL, &extra->handle));
    }
    *ret = extra->handle;
    return 0;
}

static int mirror_reset(Baseline *baseline, unsigned array, DataSet set) {
    const WorkloadArray *declared = &baseline->plain.workload->arrays[array];
    const Mirror *mirror = &baseline->mirrors[array];
    Verifier *verifier = baseline->arrays->verifier;
    cl_mem packed = mirror->packed->buffer;

    if (declared->total) {
        const Layout *layout = &baseline->plain.layouts[array];
        const uint64_t start = reduction_identity(declared->reduction, layout->format.type);

        TRY(opencl_check(clEnqueueFillBuffer(baseline->session->queue, packed, &start,
                                             type_bytes(layout->format.type), 0, layout->size_bytes,
                                             0, NULL, NULL),
                         "starting a total"));
    } else {
        TRY(declared->input ? verifier_fill(verifier, &baseline->plain, array, set, packed)
                            : verifier_poison(verifier, &baseline->plain, array, packed, NULL));
    }
    if (mirror->image.type)
        return image_copy(baseline, &mirror->image, mirror->handle, packed, true);
    return mirror->strided ? array_convert(mirror->strided, mirror->packed, NULL) : 0;
}

int mirrors_reset(Baseline *baseline, DataSet set, bool everything) {
    for (unsigned i = 0; i < baseline->plain.workload->n_arrays; i++) {
        const WorkloadArray *declared = &baseline->plain.workload->arrays[i];

        if (baseline->mirrors[i].packed &&
            (everything || declared->total || (declared->input && declared->written)))
            TRY(mirror_reset(baseline, i, set));
    }
    for (const Extra *extra = baseline->extras; extra < baseline->extras + baseline->n_extras;
         extra++)
        TRY(extra->shape.kind == ARGUMENT_IMAGE
                ? image_copy(baseline, &extra->shape.image, extra->handle, extra->contents, true)
                : buffer_copy(baseline->session->queue, extra->handle, 0, extra->contents, 0,
                              extra->shape.size_bytes, NULL));
    return 0;
}

int mirror_read(Baseline *baseline, unsigned array, cl_mem to) {
    const Mirror *mirror = &baseline->mirrors[array];

    if (mirror->image.type)
        return image_copy(baseline, &mirror->image, mirror->handle, to, false);
    if (mirror->strided)
        TRY(array_convert(mirror->packed, mirror->strided, NULL));
    return buffer_copy(baseline->session->queue, to, 0, mirror->packed->buffer, 0,
                       mirror->packed->public.layout.size_bytes, NULL);
}

void mirrors_clear(Baseline *baseline) {
    for (Mirror *mirror = baseline->mirrors; mirror < baseline->mirrors + MAX_ARRAYS; mirror++) {
        ltune_array_free(mirror->packed);
        ltune_array_free(mirror->strided);
        clReleaseMemObject_at_exit(&mirror->handle);
    }
    for (unsigned i = 0; i < baseline->n_extras; i++) {
        clReleaseMemObject_at_exit(&baseline->extras[i].contents);
        clReleaseMemObject_at_exit(&baseline->extras[i].handle);
    }
}

/* Allocation. */
#include "client/library/array/array.h"

#include "client/library/array/copier.h"
#include "client/library/opencl/image_formats.h"
#include "schema/plan/plan.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Many drivers allocate at the first use, so one texel is written at once to learn of a failure.
 * That waits, on a queue of our own, since the array's first command may come on any queue. */
static const cl_uint4 first_texel;

static int allocate_buffer(ltune_array *array, cl_mem backing) {
    if (backing) {
        TRY(opencl_check(clRetainMemObject(backing), "keeping a buffer"));
        array->buffer = backing;
        return 0;
    }
    TRY(buffer_new(array->on.queue, CL_MEM_READ_WRITE, array->public.layout.size_bytes, NULL,
                   &array->buffer));
    return opencl_check(clEnqueueWriteBuffer(copier_queue(array->copier), array->buffer, CL_TRUE, 0,
                                             1, &first_texel, 0, NULL, NULL),
                        "allocating a buffer");
}

static int allocate_image(ltune_array *array) {
    const Layout *layout = &array->public.layout;
    Storage storage = layout->recipe.storage;
    cl_image_format format = {image_channel_order(layout->image.components),
                              image_unsigned_type(type_bytes(layout->format.type))};
    cl_image_desc description = {
        .image_type =
            storage == STORAGE_IMAGE_BUFFER ? CL_MEM_OBJECT_IMAGE1D_BUFFER : CL_MEM_OBJECT_IMAGE2D,
        .image_width = layout->image.width_texels,
        .image_height = layout->image.height_texels,
        .image_row_pitch = storage == STORAGE_IMAGE_FROM_BUFFER ? layout->image.pitch_bytes : 0,
        .buffer = storage == STORAGE_IMAGE ? NULL : array->buffer,
    };
    cl_int status;

    array->image =
        clCreateImage(array->on.context, CL_MEM_READ_WRITE, &format, &description, NULL, &status);
    if (status == CL_SUCCESS && storage == STORAGE_IMAGE)
        status =
            clEnqueueWriteImage(copier_queue(array->copier), array->image, CL_TRUE, (size_t[3]){0},
                                (size_t[3]){1, 1, 1}, 0, 0, &first_texel, 0, NULL, NULL);
    return opencl_check(status, "allocating an image");
}

static int allocate(ltune_array *array, cl_mem backing) {
    const ArrayRecipe *recipe = &array->public.layout.recipe;

    if (recipe->storage != STORAGE_IMAGE || recipe->handoff == HANDOFF_COPY)
        TRY(allocate_buffer(array, backing));
    return recipe->storage == STORAGE_BUFFER ? 0 : allocate_image(array);
}

int array_start(cl_command_queue queue, const Layout *layout, ltune_array **ret) {
    static _Atomic uint64_t n_arrays;
    CLEANUP(ltune_array_free) ltune_array *array = calloc(1, sizeof *array);
    QueueInfo on;

    if (!array)
        return fail_memory();
    TRY(queue_info(queue, NULL, &on));
    TRY(opencl_check(clRetainCommandQueue(queue), "keeping the queue"));
    *array = (ltune_array){.public = {*layout}, .id = ++n_arrays, .on = on};
    TRY(copier_acquire(queue, &array->copier));
    *ret = TAKE(array);
    return 0;
}

int array_new(cl_command_queue queue, const Layout *layout, cl_mem backing, ltune_array **ret) {
    CLEANUP(ltune_array_free) ltune_array *array = NULL;

    TRY(array_start(queue, layout, &array));
    const Limits *limits = &copier_device(array->copier)->limits;
    TRY(layout_fits(layout, limits));
    int result = allocate(array, backing);
    if (result == -ENOMEM)
        return fail(ENOMEM,
                    "%s: the array needs %" PRIu64 " of the device's %" PRIu64
                    " bytes of memory; free other arrays or make it smaller",
                    failure(), layout->size_bytes, limits->memory_bytes);
    TRY(result);
    *ret = TAKE(array);
    return 0;
}

int ltune_array_new_custom(cl_command_queue queue, ltune_type type, unsigned channels,
                           unsigned rank, const uint64_t *shape, const char *recipe,
                           ltune_array **ret_array) {
    Format format;
    ArrayRecipe array_recipe = {0};
    Layout layout;

    if (!queue || !shape || !ret_array)
        return fail(EINVAL, "an array needs a queue, a shape and ret_array, but one is NULL");
    TRY(format_make((ElementType)type, channels, rank, shape, &format));
    if (recipe)
        TRY(array_recipe_parse(recipe, &array_recipe));
    TRY(layout_compute(&format, &array_recipe, &layout));
    TRY(array_new(queue, &layout, NULL, ret_array));
    copier_use_cache((*ret_array)->copier);
    return 0;
}

void ltune_array_free(ltune_array *array) {
    if (!array)
        return;
    if (array->image)
        clReleaseMemObject(array->image);
    if (array->buffer)
        clReleaseMemObject(array->buffer);
    copier_release(array->copier);
    if (array->on.queue)
        clReleaseCommandQueue(array->on.queue);
    free(array);
}

const ltune_layout *ltune_array_layout(const ltune_array *array) {
    return &array->public;
}

cl_mem ltune_array_memory(const ltune_array *array) {
    return array->image ? array->image : array->buffer;
}

/* Arrays over memory that exists already. */
#include "client/library/array/array.h"
#include "client/library/array/copier.h"
#include "client/library/opencl/image_formats.h"

/* What a kernel for one of our own layouts may assume of its buffer's address. */
#define BASE_ALIGN_BYTES 128

static int memory_info(cl_mem memory, cl_mem_info name, size_t size, void *ret) {
    if (clGetMemObjectInfo(memory, name, size, ret, NULL) != CL_SUCCESS)
        return fail(EINVAL, "the memory to wrap is not an OpenCL buffer or image");
    return 0;
}

static int keep(cl_mem memory, cl_mem *ret) {
    if (memory)
        TRY(opencl_check(clRetainMemObject(memory), "keeping the memory"));
    *ret = memory;
    return 0;
}

static int array_over(cl_command_queue queue, const Layout *layout, cl_mem buffer, cl_mem image,
                      ltune_array **ret) {
    CLEANUP(ltune_array_free) ltune_array *array = NULL;
    cl_mem memory = image ? image : buffer;
    cl_context context;

    TRY(array_start(queue, layout, &array));
    TRY(memory_info(memory, CL_MEM_CONTEXT, sizeof(cl_context), &context));
    if (context != array->on.context)
        return fail(EINVAL, "the memory belongs to another context than the queue; use a queue of "
                            "the memory's context, or copy through the host");
    TRY(memory_info(memory, CL_MEM_FLAGS, sizeof array->flags, &array->flags));
    TRY(keep(buffer, &array->buffer));
    TRY(keep(image, &array->image));
    copier_use_cache(array->copier);
    *ret = TAKE(array);
    return 0;
}

/* Memory with no offset and no gaps is one of our layouts, and runs the code that was timed. */
static void layout_prefer_own(Layout *layout, const void *host_address) {
    Layout own;

    if (layout->offset_bytes == 0 && (uintptr_t)host_address % BASE_ALIGN_BYTES == 0 &&
        layout_compute(&layout->format, &layout->recipe, &own) == 0 &&
        own.size_bytes == format_packed_bytes(&own.format) && layout_same_strides(layout, &own))
        *layout = own;
}

int ltune_array_wrap(cl_command_queue queue, cl_mem buffer, ltune_type type, unsigned channels,
                     unsigned rank, const uint64_t *shape, uint64_t offset_bytes,
                     const int64_t *stride_bytes, ltune_array **ret_array) {
    cl_mem_object_type kind;
    int64_t packed[N_AXES];
    void *host_address;
    Format format;
    Layout layout;
    size_t size;

    if (!queue || !buffer || !shape || !ret_array)
        return fail(EINVAL,
                    "wrapping needs a queue, a buffer, a shape and ret_array, but one is NULL");
    TRY(memory_info(buffer, CL_MEM_TYPE, sizeof kind, &kind));
    if (kind != CL_MEM_OBJECT_BUFFER)
        return fail(EINVAL, "the memory is an image; wrap it with ltune_array_wrap_image");
    TRY(format_make((ElementType)type, channels, rank, shape, &format));
    layout = layout_packed(&format);
    for (unsigned i = 0; i <= rank; i++)
        packed[i] = (int64_t)(i < rank ? layout.stride_bytes[i] : layout.channel_stride_bytes);
    TRY(layout_from_strides(&format, offset_bytes, stride_bytes ? stride_bytes : packed, &layout));

    TRY(memory_info(buffer, CL_MEM_SIZE, sizeof size, &size));
    if (offset_bytes + layout.size_bytes > size)
        return fail(EINVAL,
                    "the array would end at byte %llu of a buffer of %zu; check the shape, which "
                    "has x first, and the offset and strides, which count bytes",
                    LLU(offset_bytes + layout.size_bytes), size);
    TRY(memory_info(buffer, CL_MEM_HOST_PTR, sizeof host_address, &host_address));
    layout_prefer_own(&layout, host_address);
    return array_over(queue, &layout, buffer, NULL, ret_array);
}

#define IMAGE_WAY_OUT "; copy it into a buffer with clEnqueueCopyImageToBuffer, and wrap that"

static int image_layout(cl_mem image, Storage storage, Layout *ret) {
    const char *doing = "asking about an image";
    cl_image_format texel;
    size_t width, height;
    Format format;

    TRY(opencl_check(clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof texel, &texel, NULL), doing));
    TRY(opencl_check(clGetImageInfo(image, CL_IMAGE_WIDTH, sizeof width, &width, NULL), doing));
    TRY(opencl_check(clGetImageInfo(image, CL_IMAGE_HEIGHT, sizeof height, &height, NULL), doing));
    unsigned channels = image_channels(texel.image_channel_order);
    const ImageElement *element = image_element(texel.image_channel_data_type);
    if (channels == 0)
        return fail(EINVAL,
                    "the image's channel order is not CL_R, CL_RG or CL_RGBA" IMAGE_WAY_OUT);
    if (!element)
        return fail(EINVAL, "the image packs its channels into bits" IMAGE_WAY_OUT);
    TRY(format_make(element->type, channels, storage == STORAGE_IMAGE ? 2 : 1,
                    (uint64_t[]){width, height}, &format));
    return layout_from_image(&format, storage, element->texels, ret);
}

int ltune_array_wrap_image(cl_command_queue queue, cl_mem image, ltune_array **ret_array) {
    cl_mem_object_type kind;
    cl_mem buffer = NULL;
    Layout layout;

    if (!queue || !image || !ret_array)
        return fail(EINVAL, "wrapping needs a queue, an image and ret_array, but one is NULL");
    TRY(memory_info(image, CL_MEM_TYPE, sizeof kind, &kind));
    if (kind == CL_MEM_OBJECT_BUFFER)
        return fail(EINVAL, "the memory is a buffer; wrap it with ltune_array_wrap");
    if (kind == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        TRY(memory_info(image, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &buffer));
    else if (kind != CL_MEM_OBJECT_IMAGE2D)
        return fail(EINVAL, "the image is neither 2D nor a 1D one over a buffer" IMAGE_WAY_OUT);
    TRY(image_layout(image, buffer ? STORAGE_IMAGE_BUFFER : STORAGE_IMAGE, &layout));
    return array_over(queue, &layout, buffer, image, ret_array);
}

int ltune_array_view(const ltune_array *array, ltune_type type, ltune_array **ret_array) {
    if (!array || !ret_array || (unsigned)type >= TYPE_COUNT)
        return fail(EINVAL, "a view needs an array, an ltune_type and ret_array");

    Layout layout = array->public.layout;
    if (type_bytes((ElementType)type) != type_bytes(layout.format.type) ||
        layout.image.texels > TEXELS_SIGNED)
        return fail(EINVAL,
                    "cannot view %s as %s: the sizes must be equal, and an image must hold "
                    "plain integers; convert with a kernel",
                    type_names.names[layout.format.type], type_names.names[type]);
    layout.format.type = (ElementType)type;
    TRY(array_over(array->on.queue, &layout, array->buffer, array->image, ret_array));
    (*ret_array)->transfer = array->transfer;
    (*ret_array)->pinned = array->pinned;
    return 0;
}

/* Buffers, images and samplers come and go. */
#include "client/layer/hooks/hooks.h"
#include "client/layer/record/record.h"

void memory_stop_watching(Memory *memory, bool unseen) {
    if (atomic_exchange(&memory->root->watchable, false) && settings.recording)
        record_unwatched(memory->root);
    apply_settle(memory->root, unseen);
}

static bool make_room(cl_context handle, cl_int status) {
    CLEANUP(object_unref) Context *context = object_find(OBJECT_CONTEXT, handle);

    return context && apply_make_room(context, status);
}

/* Evaluates to the new object. If memory is short, the layer's goes and the call is made again. */
#define CREATE(name, context, ...) \
    __extension__({ \
        cl_int status = CL_SUCCESS; \
        cl_mem created = NEXT(name, context, __VA_ARGS__, &status); \
        if (!created && make_room(context, status)) \
            created = NEXT(name, context, __VA_ARGS__, &status); \
        if (ret_status) \
            *ret_status = status; \
        created; \
    })

/* `shared`: it has properties, through which another API may reach it. */
static cl_mem follow(cl_mem handle, Memory *memory, bool shared) {
    if (!memory)
        return handle;
    if (shared)
        memory->watchable = false;
    apply_keep_room(memory->context);
    memory_add(handle, memory);
    return handle;
}

static cl_mem hook_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                  cl_int *ret_status) {
    cl_mem handle = CREATE(clCreateBuffer, context, flags, size, host);

    return handle ? follow(handle, memory_new_buffer(context, flags, size, host), false) : NULL;
}

static cl_mem hook_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *list,
                                                cl_mem_flags flags, size_t size, void *host,
                                                cl_int *ret_status) {
    cl_mem handle = CREATE(clCreateBufferWithProperties, context, list, flags, size, host);

    return handle ? follow(handle, memory_new_buffer(context, flags, size, host), list && *list)
                  : NULL;
}

/* A view is followed only together with what it looks into. */
static cl_mem view_follow(cl_mem handle, Memory *view, Memory *parent) {
    bool followed = view && memory_add(handle, view) == 0;

    memory_stop_watching(parent, !followed);
    return handle;
}

static cl_mem hook_clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                     const void *region, cl_int *ret_status) {
    cl_mem handle = NEXT(clCreateSubBuffer, buffer, flags, type, region, ret_status);
    Memory *parent = object_peek(OBJECT_MEMORY, buffer);

    if (!handle || !parent)
        return handle;
    return view_follow(
        handle,
        type == CL_BUFFER_CREATE_TYPE_REGION ? memory_new_sub_buffer(parent, flags, region) : NULL,
        parent);
}

static cl_mem image_follow(cl_mem handle, cl_context context, cl_mem_flags flags,
                           const cl_image_format *format, const cl_image_desc *shape, void *host,
                           bool shared) {
    Memory *parent = handle && shape->buffer ? object_peek(OBJECT_MEMORY, shape->buffer) : NULL;

    if (!handle || (shape->buffer && !parent))
        return handle;
    Memory *memory = memory_new_image(handle, context, flags, format, shape, host, parent);
    return parent ? view_follow(handle, memory, parent) : follow(handle, memory, shared);
}

static cl_mem hook_clCreateImage(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, const cl_image_desc *shape,
                                 void *host, cl_int *ret_status) {
    cl_mem handle = CREATE(clCreateImage, context, flags, format, shape, host);

    return image_follow(handle, context, flags, format, shape, host, false);
}

static cl_mem hook_clCreateImageWithProperties(cl_context context, const cl_mem_properties *list,
                                               cl_mem_flags flags, const cl_image_format *format,
                                               const cl_image_desc *shape, void *host,
                                               cl_int *ret_status) {
    cl_mem handle = CREATE(clCreateImageWithProperties, context, list, flags, format, shape, host);

    return image_follow(handle, context, flags, format, shape, host, list && *list);
}

static cl_mem hook_clCreateImage2D(cl_context context, cl_mem_flags flags,
                                   const cl_image_format *format, size_t width, size_t height,
                                   size_t row, void *host, cl_int *ret_status) {
    cl_mem handle = CREATE(clCreateImage2D, context, flags, format, width, height, row, host);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row};

    return image_follow(handle, context, flags, format, &shape, host, false);
}

static cl_mem hook_clCreateImage3D(cl_context context, cl_mem_flags flags,
                                   const cl_image_format *format, size_t width, size_t height,
                                   size_t depth, size_t row, size_t slice, void *host,
                                   cl_int *ret_status) {
    cl_mem handle =
        CREATE(clCreateImage3D, context, flags, format, width, height, depth, row, slice, host);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D,     width, height, depth, .image_row_pitch = row,
                           .image_slice_pitch = slice};

    return image_follow(handle, context, flags, format, &shape, host, false);
}

RETAIN_HOOK(clRetainMemObject, cl_mem, OBJECT_MEMORY)
RELEASE_HOOK(clReleaseMemObject, cl_mem, OBJECT_MEMORY)

static cl_sampler hook_clCreateSampler(cl_context context, cl_bool normalized,
                                       cl_addressing_mode addressing, cl_filter_mode filter,
                                       cl_int *ret_status) {
    cl_sampler handle = NEXT(clCreateSampler, context, normalized, addressing, filter, ret_status);

    sampler_add(handle);
    return handle;
}

static cl_sampler hook_clCreateSamplerWithProperties(cl_context context,
                                                     const cl_sampler_properties *list,
                                                     cl_int *ret_status) {
    cl_sampler handle = NEXT(clCreateSamplerWithProperties, context, list, ret_status);

    sampler_add(handle);
    return handle;
}

RETAIN_HOOK(clRetainSampler, cl_sampler, OBJECT_SAMPLER)
RELEASE_HOOK(clReleaseSampler, cl_sampler, OBJECT_SAMPLER)

void hooks_add_memory(cl_icd_dispatch *table) {
    HOOK(clCreateBuffer);
    HOOK(clCreateBufferWithProperties);
    HOOK(clCreateSubBuffer);
    HOOK(clCreateImage);
    HOOK(clCreateImageWithProperties);
    HOOK(clCreateImage2D);
    HOOK(clCreateImage3D);
    HOOK(clRetainMemObject);
    HOOK(clReleaseMemObject);
    HOOK(clCreateSampler);
    HOOK(clCreateSamplerWithProperties);
    HOOK(clRetainSampler);
    HOOK(clReleaseSampler);
}

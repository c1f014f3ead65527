/* The layer's entry points, and the hooks that create and describe objects. */
#include "tests/faults/layer.h"

#include <string.h>

const cl_icd_dispatch *next;

json_t *layer_ask(const char *call, json_t *facts) {
    json_t *all = json_pack("{ss}", "call", call);

    json_object_update(all, facts);
    json_decref(facts);
    return rules_apply(all);
}

cl_int info_reply(const void *data, size_t data_size, size_t size, void *value, size_t *ret_size) {
    if (value && size < data_size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, data_size);
    if (ret_size)
        *ret_size = data_size;
    return CL_SUCCESS;
}

#define FAILABLE(name, parameters, ...) \
    static cl_int hook_##name parameters { \
        ASK_RULES(name, NULL); \
        return error ? error : next->name(__VA_ARGS__); \
    }

#define FAILABLE_INFO(name, type) \
    FAILABLE(name, (type object, cl_uint key, size_t size, void *value, size_t *ret_size), object, \
             key, size, value, ret_size)

#define FAILABLE_DEVICE_INFO(name, type) \
    FAILABLE(name, \
             (type object, cl_device_id device, cl_uint key, size_t size, void *value, \
              size_t *ret_size), \
             object, device, key, size, value, ret_size)

FAILABLE_INFO(clGetPlatformInfo, cl_platform_id)
FAILABLE_INFO(clGetContextInfo, cl_context)
FAILABLE_INFO(clGetCommandQueueInfo, cl_command_queue)
FAILABLE_INFO(clGetMemObjectInfo, cl_mem)
FAILABLE_INFO(clGetImageInfo, cl_mem)
FAILABLE_INFO(clGetProgramInfo, cl_program)
FAILABLE_INFO(clGetKernelInfo, cl_kernel)
FAILABLE_INFO(clGetEventInfo, cl_event)
FAILABLE_DEVICE_INFO(clGetProgramBuildInfo, cl_program)
FAILABLE_DEVICE_INFO(clGetKernelWorkGroupInfo, cl_kernel)
FAILABLE(clFlush, (cl_command_queue queue), queue)
FAILABLE(clRetainEvent, (cl_event event), event)
FAILABLE(clRetainContext, (cl_context context), context)
FAILABLE(clEnqueueMarkerWithWaitList,
         (cl_command_queue queue, cl_uint n, const cl_event *waits, cl_event *ret), queue, n, waits,
         ret)
FAILABLE(clEnqueueBarrierWithWaitList,
         (cl_command_queue queue, cl_uint n, const cl_event *waits, cl_event *ret), queue, n, waits,
         ret)
FAILABLE(clRetainMemObject, (cl_mem memory), memory)
FAILABLE(clGetKernelArgInfo,
         (cl_kernel kernel, cl_uint index, cl_uint key, size_t size, void *value, size_t *ret_size),
         kernel, index, key, size, value, ret_size)
FAILABLE(clGetPlatformIDs, (cl_uint size, cl_platform_id *ids, cl_uint *ret_n), size, ids, ret_n)
FAILABLE(clGetDeviceIDs,
         (cl_platform_id platform, cl_device_type type, cl_uint size, cl_device_id *ids,
          cl_uint *ret_n),
         platform, type, size, ids, ret_n)
FAILABLE(clGetSupportedImageFormats,
         (cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint size,
          cl_image_format *formats, cl_uint *ret_n),
         context, flags, type, size, formats, ret_n)
FAILABLE(clBuildProgram,
         (cl_program program, cl_uint n, const cl_device_id *devices, const char *options,
          void (*notify)(cl_program, void *), void *data),
         program, n, devices, options, notify, data)

static cl_command_queue hook_clCreateCommandQueue(cl_context context, cl_device_id device,
                                                  cl_command_queue_properties properties,
                                                  cl_int *ret_status) {
    ASK_RULES(clCreateCommandQueue, NULL);
    return error ? refuse(error, ret_status)
                 : next->clCreateCommandQueue(context, device, properties, ret_status);
}

static cl_mem hook_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                                  cl_int *ret_status) {
    ASK_RULES(clCreateBuffer, json_pack("{sI}", "bytes", (json_int_t)size));
    if (error)
        return refuse(error, ret_status);
    cl_mem memory = next->clCreateBuffer(context, flags, size, host, ret_status);
    object_remember(memory, json_pack("{sb}", "image", false));
    return memory;
}

static cl_mem hook_clCreateImage(cl_context context, cl_mem_flags flags,
                                 const cl_image_format *format, const cl_image_desc *shape,
                                 void *host, cl_int *ret_status) {
    ASK_RULES(clCreateImage,
              json_pack("{si si sI sI sI sb}", "order", (int)format->image_channel_order, "type",
                        (int)shape->image_type, "width", (json_int_t)shape->image_width, "height",
                        (json_int_t)shape->image_height, "pitch",
                        (json_int_t)shape->image_row_pitch, "fromBuffer", shape->buffer != NULL));
    if (error)
        return refuse(error, ret_status);
    cl_mem memory = next->clCreateImage(context, flags, format, shape, host, ret_status);
    object_remember(memory, json_pack("{sb}", "image", true));
    return memory;
}

static cl_program hook_clCreateProgramWithSource(cl_context context, cl_uint n, const char **texts,
                                                 const size_t *sizes, cl_int *ret_status) {
    ASK_RULES(clCreateProgramWithSource, NULL);
    if (error)
        return refuse(error, ret_status);
    cl_program program = next->clCreateProgramWithSource(context, n, texts, sizes, ret_status);
    object_remember(program, json_stringn_nocheck(texts[0], sizes ? sizes[0] : strlen(texts[0])));
    return program;
}

static cl_program hook_clCreateProgramWithBinary(cl_context context, cl_uint n,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries,
                                                 cl_int *ret_statuses, cl_int *ret_status) {
    ASK_RULES(clCreateProgramWithBinary, NULL);
    return error ? refuse(error, ret_status)
                 : next->clCreateProgramWithBinary(context, n, devices, sizes, binaries,
                                                   ret_statuses, ret_status);
}

static cl_kernel hook_clCreateKernel(cl_program program, const char *name, cl_int *ret_status) {
    json_auto_t *facts = kernel_facts_new(json_string_value(object_facts(program)), name);

    ASK_RULES(clCreateKernel, json_incref(facts));
    if (error)
        return refuse(error, ret_status);
    cl_kernel kernel = next->clCreateKernel(program, name, ret_status);
    object_remember(kernel, json_pack("{sO}", "facts", facts));
    return kernel;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return info_reply(&version, sizeof version, param_value_size, param_value,
                      param_value_size_ret);
}

#define HOOK(name) .name = hook_##name

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
    static cl_icd_dispatch hooks = {
        HOOK(clGetPlatformInfo),
        HOOK(clGetContextInfo),
        HOOK(clGetCommandQueueInfo),
        HOOK(clGetMemObjectInfo),
        HOOK(clGetImageInfo),
        HOOK(clGetProgramInfo),
        HOOK(clGetKernelInfo),
        HOOK(clGetEventInfo),
        HOOK(clGetProgramBuildInfo),
        HOOK(clGetKernelWorkGroupInfo),
        HOOK(clFlush),
        HOOK(clRetainEvent),
        HOOK(clRetainContext),
        HOOK(clEnqueueMarkerWithWaitList),
        HOOK(clEnqueueBarrierWithWaitList),
        HOOK(clRetainMemObject),
        HOOK(clGetKernelArgInfo),
        HOOK(clCreateProgramWithBinary),
        HOOK(clGetPlatformIDs),
        HOOK(clGetDeviceIDs),
        HOOK(clGetSupportedImageFormats),
        HOOK(clBuildProgram),
        HOOK(clCreateCommandQueue),
        HOOK(clCreateBuffer),
        HOOK(clCreateImage),
        HOOK(clCreateProgramWithSource),
        HOOK(clCreateKernel),
    };

    next = target_dispatch;
    hook_devices(&hooks);
    hook_commands(&hooks);
    *num_entries_ret = MIN(num_entries, sizeof hooks / sizeof(void *));
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}

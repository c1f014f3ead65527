/* Every command but a launch that touches memory. Each says what it does to which object. */
#include "client/layer/hooks/hooks.h"
#include "client/layer/record/record.h"

typedef const size_t *Triple;

static Use reads(cl_mem handle) {
    return use_of(handle, STEP_READ);
}

static Use writes(cl_mem handle) {
    return use_of(handle, STEP_WRITE);
}

static Use writes_bytes(cl_mem handle, size_t size) {
    Use use = writes(handle);

    if (use.memory && size == use.memory->description.size_bytes)
        use.kind = STEP_OVERWRITE;
    return use;
}

/* The driver refuses a region of the whole size that starts anywhere but at the origin. */
static Use writes_pixels(cl_mem handle, Triple region) {
    Use use = writes(handle);
    const LaunchArgument *memory = use.memory ? &use.memory->description : NULL;

    if (memory && region && memory->kind == ARGUMENT_IMAGE &&
        region[0] == memory->image.extent[0] && region[1] == memory->image.extent[1] &&
        region[2] == memory->image.extent[2])
        use.kind = STEP_OVERWRITE;
    return use;
}

static void uses_finish(Use *uses, size_t count, cl_int status) {
    if (settings.recording && status == CL_SUCCESS)
        record_uses(uses, count);
    uses_clear(uses, count);
}

/* Evaluates to the status of `call`, which enqueues on `queue`. */
#define PASS_USES(call, uses, count) \
    __extension__({ \
        cl_int passed; \
        do \
            passed = apply_uses_begin(queue, uses, count) ?: (call); \
        while (apply_uses_end(queue, uses, count, passed)); \
        uses_finish(uses, count, passed); \
        passed; \
    })

#define TRANSFER(name, parameters, arguments, ...) \
    static cl_int hook_##name(cl_command_queue queue, UNPACK parameters, WAIT_PARAMETERS) { \
        Use uses[] = {__VA_ARGS__}; \
        return PASS_USES(NEXT(name, queue, UNPACK arguments, WAIT_ARGUMENTS), uses, \
                         COUNT_OF(uses)); \
    }

#define PITCHES size_t row, size_t slice, size_t other_row, size_t other_slice

/* clang-format off */
TRANSFER(clEnqueueReadBuffer, (cl_mem from, cl_bool wait, size_t at, size_t size, void *to),
         (from, wait, at, size, to), reads(from))
TRANSFER(clEnqueueWriteBuffer, (cl_mem to, cl_bool wait, size_t at, size_t size, const void *from),
         (to, wait, at, size, from), writes_bytes(to, size))
TRANSFER(clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size),
         (from, to, from_at, to_at, size), reads(from), writes_bytes(to, size))
TRANSFER(clEnqueueFillBuffer,
         (cl_mem to, const void *pattern, size_t pattern_size, size_t at, size_t size),
         (to, pattern, pattern_size, at, size), writes_bytes(to, size))

TRANSFER(clEnqueueReadBufferRect,
         (cl_mem from, cl_bool wait, Triple at, Triple host_at, Triple region, PITCHES, void *to),
         (from, wait, at, host_at, region, row, slice, other_row, other_slice, to), reads(from))
TRANSFER(clEnqueueWriteBufferRect,
         (cl_mem to, cl_bool wait, Triple at, Triple host_at, Triple region, PITCHES,
          const void *from),
         (to, wait, at, host_at, region, row, slice, other_row, other_slice, from), writes(to))
TRANSFER(clEnqueueCopyBufferRect,
         (cl_mem from, cl_mem to, Triple from_at, Triple to_at, Triple region, PITCHES),
         (from, to, from_at, to_at, region, row, slice, other_row, other_slice),
         reads(from), writes(to))

TRANSFER(clEnqueueReadImage,
         (cl_mem from, cl_bool wait, Triple at, Triple region, size_t row, size_t slice, void *to),
         (from, wait, at, region, row, slice, to), reads(from))
TRANSFER(clEnqueueWriteImage,
         (cl_mem to, cl_bool wait, Triple at, Triple region, size_t row, size_t slice,
          const void *from),
         (to, wait, at, region, row, slice, from), writes_pixels(to, region))
TRANSFER(clEnqueueCopyImage, (cl_mem from, cl_mem to, Triple from_at, Triple to_at, Triple region),
         (from, to, from_at, to_at, region), reads(from), writes_pixels(to, region))
TRANSFER(clEnqueueFillImage, (cl_mem to, const void *colour, Triple at, Triple region),
         (to, colour, at, region), writes_pixels(to, region))
TRANSFER(clEnqueueCopyImageToBuffer,
         (cl_mem from, cl_mem to, Triple from_at, Triple region, size_t to_at),
         (from, to, from_at, region, to_at), reads(from), writes(to))
TRANSFER(clEnqueueCopyBufferToImage,
         (cl_mem from, cl_mem to, size_t from_at, Triple to_at, Triple region),
         (from, to, from_at, to_at, region), reads(from), writes_pixels(to, region))
/* clang-format on */

static void maps_add(cl_mem handle, int change) {
    Memory *memory = object_peek(OBJECT_MEMORY, handle);

    if (memory)
        memory->root->maps += change;
}

/* It counts as mapped from before the call, so that no other thread converts it meanwhile. */
static Use map_begin(cl_mem handle, cl_map_flags flags) {
    maps_add(handle, 1);
    return flags == CL_MAP_READ ? reads(handle) : writes(handle);
}

static void map_end(cl_mem handle, cl_int status, cl_int *ret_status) {
    if (status != CL_SUCCESS)
        maps_add(handle, -1);
    if (ret_status)
        *ret_status = status;
}

static void *hook_clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool wait,
                                     cl_map_flags flags, size_t at, size_t size, WAIT_PARAMETERS,
                                     cl_int *ret_status) {
    Use use = map_begin(handle, flags);
    cl_int status = CL_SUCCESS;
    void *mapped = NULL;

    status = PASS_USES((mapped = NEXT(clEnqueueMapBuffer, queue, handle, wait, flags, at, size,
                                      WAIT_ARGUMENTS, &status),
                        status),
                       &use, 1);
    map_end(handle, status, ret_status);
    return mapped;
}

static void *hook_clEnqueueMapImage(cl_command_queue queue, cl_mem handle, cl_bool wait,
                                    cl_map_flags flags, Triple at, Triple region, size_t *ret_row,
                                    size_t *ret_slice, WAIT_PARAMETERS, cl_int *ret_status) {
    Use use = map_begin(handle, flags);
    cl_int status = CL_SUCCESS;
    void *mapped = NULL;

    status = PASS_USES((mapped = NEXT(clEnqueueMapImage, queue, handle, wait, flags, at, region,
                                      ret_row, ret_slice, WAIT_ARGUMENTS, &status),
                        status),
                       &use, 1);
    map_end(handle, status, ret_status);
    return mapped;
}

/* The map has counted any write. */
static cl_int hook_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void *mapped,
                                           WAIT_PARAMETERS) {
    Use use = reads(handle);
    cl_int status =
        PASS_USES(NEXT(clEnqueueUnmapMemObject, queue, handle, mapped, WAIT_ARGUMENTS), &use, 1);

    if (status == CL_SUCCESS)
        maps_add(handle, -1);
    return status;
}

static Use *uses_new(const cl_mem *handles, cl_uint count, RecordedStepKind kind) {
    Use *uses = calloc((size_t)count + 1, sizeof *uses);

    for (cl_uint i = 0; uses && handles && i < count; i++)
        uses[i] = use_of(handles[i], kind);
    return uses;
}

static cl_int hook_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                              const cl_mem *handles, cl_mem_migration_flags flags,
                                              WAIT_PARAMETERS) {
    CLEANUP(free) Use *uses = uses_new(handles, count, STEP_READ);

    if (!uses)
        return CL_OUT_OF_HOST_MEMORY;
    return PASS_USES(NEXT(clEnqueueMigrateMemObjects, queue, count, handles, flags, WAIT_ARGUMENTS),
                     uses, count);
}

static cl_int hook_clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *),
                                         void *arguments, size_t size, cl_uint count,
                                         const cl_mem *handles, const void **places,
                                         WAIT_PARAMETERS) {
    CLEANUP(free) Use *uses = uses_new(handles, count, STEP_WRITE);

    if (!uses)
        return CL_OUT_OF_HOST_MEMORY;
    return PASS_USES(NEXT(clEnqueueNativeKernel, queue, function, arguments, size, count, handles,
                          places, WAIT_ARGUMENTS),
                     uses, count);
}

void hooks_add_transfers(cl_icd_dispatch *table) {
    HOOK(clEnqueueReadBuffer);
    HOOK(clEnqueueWriteBuffer);
    HOOK(clEnqueueCopyBuffer);
    HOOK(clEnqueueFillBuffer);
    HOOK(clEnqueueReadBufferRect);
    HOOK(clEnqueueWriteBufferRect);
    HOOK(clEnqueueCopyBufferRect);
    HOOK(clEnqueueReadImage);
    HOOK(clEnqueueWriteImage);
    HOOK(clEnqueueCopyImage);
    HOOK(clEnqueueFillImage);
    HOOK(clEnqueueCopyImageToBuffer);
    HOOK(clEnqueueCopyBufferToImage);
    HOOK(clEnqueueMapBuffer);
    HOOK(clEnqueueMapImage);
    HOOK(clEnqueueUnmapMemObject);
    HOOK(clEnqueueMigrateMemObjects);
    HOOK(clEnqueueNativeKernel);
}

/* The public transfers, fills and copies. Each is an ltune_enqueue_ call, which waits only for its
 * wait list, and a shorter one, which keeps its place on the array's own queue. */
#include "client/library/array/array.h"
#include "client/library/array/copier.h"

/* The array as one call sees it: on the queue of that call. */
typedef struct {
    ltune_array array;
    Copier *copier; /* if that queue is another device's */
    Span span;
} Command;

static int command_open(cl_command_queue queue, const ltune_array *array, unsigned n_waits,
                        const cl_event *waits, Command *ret) {
    if (!array)
        return fail(EINVAL, "the array is NULL");
    ret->array = *array;
    ret->copier = NULL;
    if (queue && queue != array->on.queue)
        TRY(queue_info(queue, array->on.context, &ret->array.on));
    TRY(command_begin(&ret->array.on, n_waits, waits, &ret->span));
    if (ret->array.on.device != array->on.device) {
        TRY(copier_acquire(queue, &ret->copier));
        copier_use_cache(ret->copier);
        ret->array.copier = ret->copier;
    }
    return 0;
}

static int command_close(Command *command, int result, cl_event *ret_event) {
    copier_release(command->copier);
    return command_end(&command->array.on, &command->span, result, ret_event);
}

static int enqueue_transfer(cl_command_queue queue, const ltune_array *array,
                            const HostRegion *region, unsigned n_waits, const cl_event *waits,
                            cl_event *ret_event) {
    Command command;

    TRY(command_open(queue, array, n_waits, waits, &command));
    return command_close(&command, array_transfer(&command.array, region, &command.span),
                         ret_event);
}

int ltune_enqueue_upload(cl_command_queue queue, ltune_array *array, const uint64_t *origin,
                         const uint64_t *extent, const void *host, const int64_t *host_stride_bytes,
                         unsigned n_waits, const cl_event *waits, cl_event *ret_event) {
    HostRegion region = {true, origin, extent, (void *)host, host_stride_bytes};

    return enqueue_transfer(queue, array, &region, n_waits, waits, ret_event);
}

int ltune_enqueue_download(cl_command_queue queue, const ltune_array *array, const uint64_t *origin,
                           const uint64_t *extent, void *host, const int64_t *host_stride_bytes,
                           unsigned n_waits, const cl_event *waits, cl_event *ret_event) {
    HostRegion region = {false, origin, extent, host, host_stride_bytes};

    return enqueue_transfer(queue, array, &region, n_waits, waits, ret_event);
}

int ltune_enqueue_fill(cl_command_queue queue, ltune_array *array, const uint64_t *origin,
                       const uint64_t *extent, const void *pixel, unsigned n_waits,
                       const cl_event *waits, cl_event *ret_event) {
    Command command;

    TRY(command_open(queue, array, n_waits, waits, &command));
    return command_close(&command, array_fill(&command.array, origin, extent, pixel, &command.span),
                         ret_event);
}

int ltune_enqueue_copy(cl_command_queue queue, ltune_array *to, const uint64_t *to_origin,
                       const ltune_array *from, const uint64_t *from_origin, const uint64_t *extent,
                       unsigned n_waits, const cl_event *waits, cl_event *ret_event) {
    Command command;

    TRY(command_open(queue, to, n_waits, waits, &command));
    int result =
        to_origin || from_origin || extent
            ? array_copy_region(&command.array, to_origin, from, from_origin, extent, &command.span)
            : array_convert(&command.array, from, &command.span);
    return command_close(&command, result, ret_event);
}

static int transfer_and_wait(const ltune_array *array, const HostRegion *region) {
    CLEANUP(clReleaseEvent) cl_event event = NULL;

    if (!array)
        return fail(EINVAL, "a transfer needs an array and host memory, but one is NULL");
    if (!array->on.out_of_order)
        return array_transfer(array, region, NULL);
    TRY(queue_keep_order(&array->on));
    int result = enqueue_transfer(NULL, array, region, 0, NULL, &event);
    if (result == 0)
        return opencl_check(clWaitForEvents(1, &event), "waiting for a transfer");
    clFinish(array->on.queue); /* earlier commands may still hold the caller's memory */
    return result;
}

int ltune_array_upload_region(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
                              const void *host, const int64_t *host_stride_bytes) {
    return transfer_and_wait(array,
                             &(HostRegion){true, origin, extent, (void *)host, host_stride_bytes});
}

int ltune_array_download_region(const ltune_array *array, const uint64_t *origin,
                                const uint64_t *extent, void *host,
                                const int64_t *host_stride_bytes) {
    return transfer_and_wait(array, &(HostRegion){false, origin, extent, host, host_stride_bytes});
}

int ltune_array_upload(ltune_array *array, const void *host) {
    return ltune_array_upload_region(array, NULL, NULL, host, NULL);
}

int ltune_array_download(const ltune_array *array, void *host) {
    return ltune_array_download_region(array, NULL, NULL, host, NULL);
}

int ltune_array_fill(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
                     const void *pixel) {
    if (!array)
        return fail(EINVAL, "a fill needs an array and a pixel, but one is NULL");
    TRY(queue_keep_order(&array->on));
    TRY(ltune_enqueue_fill(NULL, array, origin, extent, pixel, 0, NULL, NULL));
    return queue_keep_order(&array->on);
}

static int copy_in_order(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                         const uint64_t *from_origin, const uint64_t *extent) {
    TRY(arrays_check_alike(to, from));
    TRY(queue_keep_order(&to->on));
    TRY(queue_follow(to->on.queue, from->on.queue));
    TRY(ltune_enqueue_copy(NULL, to, to_origin, from, from_origin, extent, 0, NULL, NULL));
    TRY(queue_follow(from->on.queue, to->on.queue));
    return queue_keep_order(&to->on);
}

int ltune_array_copy(ltune_array *to, const ltune_array *from) {
    return copy_in_order(to, NULL, from, NULL, NULL);
}

int ltune_array_copy_region(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                            const uint64_t *from_origin, const uint64_t *extent) {
    static const uint64_t first_pixel[MAX_RANK];

    return copy_in_order(to, to_origin ? to_origin : first_pixel, from, from_origin, extent);
}

/* Uploads and downloads. Data takes up to three steps, a piece at a time:
 *
 *   caller's memory --host--> host scratch --wire--> device scratch --device--> array
 *
 * Copies here are written as uploads; a download runs them backwards. */
#include "client/library/array/copier.h"
#include "client/library/array/enqueue.h"
#include "client/library/array/host_command.h"
#include "client/library/array/window.h"

/* Pieces bound the scratch memory. Small ones let the host prepare one while another travels. */
#define HOST_PIECE_BYTES (UINT64_C(4) << 20)
#define DEVICE_PIECE_BYTES (UINT64_C(32) << 20)

/* Drivers take shorter rows slowly, and some take no pitch beyond 31 bits. */
#define LONG_ROW_BYTES 1024
#define MAX_RECT_PITCH INT32_MAX

typedef struct {
    const ltune_array *array;
    bool upload;
    char *host;
    cl_mem buffer;
    Copy copy;
    Transfer way;
    bool through_host_scratch;
    uint64_t piece_extent[N_AXES];
    uint64_t slot_bytes; /* host scratch holds two pieces */
    Scratch *host_scratch, *device_scratch;
    Span *span;   /* if the caller does not wait; then there is no host scratch */
    char *packed; /* ...and this stands in for host memory that no rectangles can take */
} Job;

typedef struct {
    Copy host, wire, device;
} Route;

/* Whether rectangular copies can take the host's side as it is. */
static bool as_rectangles(Copy *copy) {
    return copy_to_rows(copy) &&
           (copy->extent[1] == 1 || copy->from.stride[1] >= (int64_t)copy->extent[0]);
}

/* Whether only padding lies between the region's pixels. */
static bool is_unbroken(const Copy *copy, const Shape *shape) {
    bool partial = false;

    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        if (partial && copy->extent[axis] > 1)
            return false;
        partial |= copy->extent[axis] < shape->extent[axis];
    }
    return true;
}

/* Whether the axes lie one after another, with the channels first or last. Only the copy kernels
 * handle any other order. */
static bool has_rows(const Layout *layout) {
    const AxisMap *axes = layout->map.axes;
    unsigned channels = layout->format.channels;
    bool interleaved = axes[CHANNEL_AXIS].stride == 1;
    uint64_t span = interleaved ? channels : 1;

    for (unsigned axis = 0; axis < layout->format.shape.rank; axis++) {
        if (axes[axis].stride < span)
            return false;
        span = axes[axis].stride * layout->format.shape.extent[axis];
    }
    return index_map_is_strided(&layout->map) &&
           (interleaved || (axes[AXIS_X].stride == 1 && axes[CHANNEL_AXIS].stride >= span));
}

static Transfer choose_way(const ltune_array *array, const Copy *copy) {
    Transfer way = array->transfer;
    Copy rows = *copy;
    bool direct = as_rectangles(&rows);

    if (!has_rows(&array->public.layout))
        return TRANSFER_REPACK;
    if (direct && rows.extent[0] == copy_bytes(copy))
        return TRANSFER_RECT; /* one plain copy, which no way can better */
    /* The other ways would also write what lies between the caller's elements. */
    if (array->public.layout.foreign)
        return direct && !array->pinned && rows.extent[0] >= LONG_ROW_BYTES ? TRANSFER_RECT
                                                                            : TRANSFER_REPACK;
    if (way == TRANSFER_AUTO && direct && rows.extent[0] >= LONG_ROW_BYTES)
        return TRANSFER_RECT;
    if (way == TRANSFER_AUTO)
        way = copy_bytes(copy) < SMALL_COPY_BYTES ? TRANSFER_WHOLE : TRANSFER_REPACK;
    if (way == TRANSFER_WHOLE && !is_unbroken(copy, &array->public.layout.format.shape))
        return TRANSFER_RECT;
    return way;
}

/* Whether rectangular copies can take the host's side to a tight buffer. */
static bool can_repack(const Copy *copy) {
    Copy rows = *copy;

    rows.to = copy_tight_view(&rows, false);
    return as_rectangles(&rows);
}

/* The nearest way that leaves the host nothing to do between commands. */
static Transfer way_without_waiting(const ltune_array *array, const Copy *copy) {
    Transfer way = choose_way(array, copy);
    Copy rows = *copy;
    bool direct = has_rows(&array->public.layout) && as_rectangles(&rows);

    return direct && (way != TRANSFER_REPACK || !can_repack(copy)) ? TRANSFER_RECT
                                                                   : TRANSFER_REPACK;
}

static void choose_pieces(Job *job) {
    uint64_t bytes = job->through_host_scratch     ? HOST_PIECE_BYTES
                     : job->way == TRANSFER_REPACK ? DEVICE_PIECE_BYTES
                                                   : MAX_ARRAY_BYTES;
    uint64_t room = bytes / job->copy.element_bytes;

    for (unsigned i = 0; i < N_AXES; i++) {
        unsigned axis = (i + CHANNEL_AXIS) % N_AXES;
        uint64_t extent = job->copy.extent[axis];

        /* A long row is cut where the next piece stays aligned for the copy kernels. */
        if (axis == 0 && room < extent)
            job->piece_extent[axis] = room - room % MAX_VECTOR_WIDTH;
        else
            job->piece_extent[axis] = MIN(MAX(room, 1), extent);
        room /= extent;
    }
}

/* Host scratch mirrors the device's bytes, padding included, so each plane is one row. */
static void route_with_padding(Route *route, bool planar) {
    Copy plane = route->wire;

    if (planar)
        plane.extent[CHANNEL_AXIS] = 1;
    int64_t plane_bytes = (int64_t)copy_reach_bytes(&plane, &plane.to);

    route->host.to.offset = 0;
    if (planar)
        route->host.to.stride[CHANNEL_AXIS] = plane_bytes;
    route->wire = (Copy){
        .element_bytes = 1,
        .extent = {plane_bytes, planar ? route->wire.extent[CHANNEL_AXIS] : 1, 1, 1, 1},
        .to = {.offset = plane.to.offset, .stride = {1, plane.to.stride[CHANNEL_AXIS]}},
        .from = {.stride = {1, plane_bytes}},
    };
}

static Route route_of(const Job *job, uint64_t index) {
    Copy piece = copy_piece(&job->copy, job->piece_extent, index);
    Route route = {piece, piece, piece};
    bool planar = piece.to.stride[0] == piece.element_bytes;

    if (job->way == TRANSFER_REPACK) {
        planar = false;
        route.host.to = route.wire.to = route.device.from = copy_tight_view(&piece, planar);
    }
    if (job->through_host_scratch) {
        /* A padded pixel travels with its fourth element. */
        if (!planar)
            route.wire.extent[CHANNEL_AXIS] = route.wire.to.stride[0] / piece.element_bytes;
        if (job->way == TRANSFER_WHOLE)
            route_with_padding(&route, planar);
        else
            route.host.to = route.wire.from = copy_tight_view(&route.wire, planar);
        route.host.to.offset = route.wire.from.offset = (int64_t)(index % 2 * job->slot_bytes);
    }
    copy_to_rows(&route.wire);
    return route;
}

static int job_prepare(Job *job) {
    const ltune_array *array = job->array;
    Copy rows = job->copy;

    job->way = job->span ? way_without_waiting(array, &job->copy) : choose_way(array, &job->copy);
    job->through_host_scratch =
        !job->span && (array->pinned || job->way == TRANSFER_WHOLE ||
                       !(job->way == TRANSFER_REPACK ? can_repack(&rows) : as_rectangles(&rows)));
    choose_pieces(job);

    Route largest = route_of(job, 0);
    uint64_t slots = MIN(copy_count_pieces(&job->copy, job->piece_extent), 2);
    job->slot_bytes = copy_bytes(&largest.wire);
    if (job->through_host_scratch)
        TRY(copier_take_scratch(array->copier, array->on.queue,
                                array->pinned ? SCRATCH_PINNED : SCRATCH_PAGEABLE,
                                slots * job->slot_bytes, &job->host_scratch));
    if (job->way == TRANSFER_REPACK)
        TRY(copier_take_scratch(array->copier, array->on.queue, SCRATCH_DEVICE, job->slot_bytes,
                                &job->device_scratch));
    return 0;
}

static cl_int note_command(const Job *job, const cl_event *event, cl_int status) {
    if (status == CL_SUCCESS && job->span)
        span_add(job->span, *event);
    return status;
}

static cl_int enqueue_rectangle(const Job *job, const Copy *rect, cl_bool wait) {
    cl_command_queue queue = job->array->on.queue;
    cl_mem buffer = job->device_scratch ? job->device_scratch->buffer : job->buffer;
    char *host = (job->host_scratch ? job->host_scratch->host : job->host) + rect->from.offset;
    size_t offset = rect->to.offset, width = rect->extent[0];
    cl_event event = NULL, *wanted = job->span ? &event : NULL;

    if (rect->extent[1] == 1)
        return note_command(job, &event,
                            job->upload ? clEnqueueWriteBuffer(queue, buffer, wait, offset, width,
                                                               host, AFTER(job->span), wanted)
                                        : clEnqueueReadBuffer(queue, buffer, wait, offset, width,
                                                              host, AFTER(job->span), wanted));

    size_t pitch = rect->to.stride[1], host_pitch = rect->from.stride[1];
    const size_t origin[3] = {offset % pitch, offset / pitch, 0}, host_origin[3] = {0};
    const size_t region[3] = {width, rect->extent[1], 1};
    size_t size;
    cl_int status = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);

    if (status != CL_SUCCESS)
        return status;
    /* NVIDIA's driver wants a whole pitch for the last row too, so it may have to go alone. */
    if (offset + region[1] * pitch > size) {
        const uint64_t all_but_one[N_AXES] = {width, region[1] - 1, 1, 1, 1};
        Copy most = copy_piece(rect, all_but_one, 0), last = copy_piece(rect, all_but_one, 1);

        status = enqueue_rectangle(job, &most, CL_FALSE);
        return status == CL_SUCCESS ? enqueue_rectangle(job, &last, wait) : status;
    }
    return note_command(
        job, &event,
        job->upload
            ? clEnqueueWriteBufferRect(queue, buffer, wait, origin, host_origin, region, pitch, 0,
                                       host_pitch, 0, host, AFTER(job->span), wanted)
            : clEnqueueReadBufferRect(queue, buffer, wait, origin, host_origin, region, pitch, 0,
                                      host_pitch, 0, host, AFTER(job->span), wanted));
}

static int enqueue_wire(const Job *job, const Copy *wire) {
    bool rectangular = wire->from.stride[1] >= (int64_t)wire->extent[0] &&
                       MAX(wire->from.stride[1], wire->to.stride[1]) <= MAX_RECT_PITCH;
    const uint64_t most[N_AXES] = {wire->extent[0], rectangular ? wire->extent[1] : 1, 1, 1, 1};
    uint64_t count = copy_count_pieces(wire, most);

    for (uint64_t i = 0; i < count; i++) {
        Copy rect = copy_piece(wire, most, i);

        TRY(opencl_check(
            enqueue_rectangle(job, &rect, !job->span && !job->host_scratch && i == count - 1),
            job->upload ? "uploading" : "downloading"));
    }
    return 0;
}

static int enqueue_piece(const Job *job, const Route *route) {
    cl_mem scratch = job->device_scratch ? job->device_scratch->buffer : NULL;
    Copy unpack = copy_reversed(&route->device);

    if (scratch && !job->upload)
        TRY(copy_enqueue(job->array, &unpack, scratch, job->buffer, job->span));
    TRY(enqueue_wire(job, &route->wire));
    if (scratch && job->upload)
        TRY(copy_enqueue(job->array, &route->device, job->buffer, scratch, job->span));
    return opencl_check(clFlush(job->array->on.queue), "starting a transfer");
}

/* Not clFinish, which on some drivers overlooks commands that were flushed before. */
static cl_int queue_wait(cl_command_queue queue) {
    CLEANUP(clReleaseEvent) cl_event marker = NULL;
    cl_int status = clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);

    if (status == CL_SUCCESS)
        return clWaitForEvents(1, &marker);
    clFinish(queue);
    return status;
}

static int job_wait(const Job *job) {
    return job->span ? 0 : opencl_check(queue_wait(job->array->on.queue), "waiting for a transfer");
}

static int upload_pieces(const Job *job) {
    for (uint64_t i = 0; i < copy_count_pieces(&job->copy, job->piece_extent); i++) {
        Route route = route_of(job, i);

        if (job->host_scratch) {
            copy_on_host(&route.host, job->host_scratch->host, job->host);
            TRY(job_wait(job)); /* for the piece in the other slot */
        }
        TRY(enqueue_piece(job, &route));
    }
    return 0;
}

static int download_pieces(const Job *job) {
    uint64_t count = copy_count_pieces(&job->copy, job->piece_extent);
    Route route = route_of(job, 0);

    TRY(enqueue_piece(job, &route));
    for (uint64_t next = 1; next <= count; next++) {
        Copy arrived = copy_reversed(&route.host);

        TRY(job_wait(job));
        if (next < count) {
            route = route_of(job, next);
            TRY(enqueue_piece(job, &route));
        }
        if (job->host_scratch)
            copy_on_host(&arrived, job->host, job->host_scratch->host);
    }
    return 0;
}

static int job_run(Job *job) {
    WINDOW_CLEANUP Window window = {0};

    if (job->upload) {
        TRY(window_open_target(job->array, &job->copy, job->span, &window));
    } else {
        Copy download = copy_reversed(&job->copy);

        TRY(window_open_source(job->array->on.queue, job->array, &download, job->span, &window));
        job->copy.to = download.from;
    }
    job->buffer = window.buffer;
    TRY(job_prepare(job));
    if (!job->upload)
        return download_pieces(job);
    TRY(upload_pieces(job));
    TRY(window_commit(job->array->on.queue, &window, job->span));
    return job_wait(job);
}

/* Runs the job on packed memory, which the host fills before it or empties after it. */
static int job_run_packed(Job *job) {
    cl_command_queue queue = job->array->on.queue;
    char *host = job->host;
    Copy pack = job->copy;

    job->host = job->packed = malloc(copy_bytes(&pack));
    if (!job->packed)
        return fail_memory();
    job->copy.from = pack.to = copy_tight_view(&pack, false);
    if (job->upload)
        TRY(copy_on_host_later(queue, &pack, job->packed, host, job->span));
    TRY(job_run(job));
    pack = copy_reversed(&pack);
    return job->upload ? 0 : copy_on_host_later(queue, &pack, host, job->packed, job->span);
}

static int job_enqueue(Job *job) {
    bool direct = way_without_waiting(job->array, &job->copy) == TRANSFER_RECT;
    int result = direct || can_repack(&job->copy) ? job_run(job) : job_run_packed(job);
    cl_event last = job->span->last;

    if (job->device_scratch && last && clRetainEvent(last) == CL_SUCCESS)
        job->device_scratch->busy = last;
    free_later(job->packed, job->span);
    return result;
}

int array_transfer(const ltune_array *array, const HostRegion *region, Span *span) {
    Job job = {.array = array, .upload = region->upload, .host = region->host, .span = span};

    if (!job.host)
        return fail(EINVAL, "a transfer needs an array and host memory, but one is NULL");
    int result = copy_from_region(&array->public.layout, region->origin, region->extent, &job.copy);
    if (result <= 0)
        return result;

    job.copy.from = copy_tight_view(&job.copy, false);
    if (region->stride_bytes) {
        unsigned rank = array->public.layout.format.shape.rank;

        for (unsigned axis = 0; axis < rank; axis++)
            job.copy.from.stride[axis] = region->stride_bytes[axis];
        job.copy.from.stride[CHANNEL_AXIS] = region->stride_bytes[rank];
    }
    result = span ? job_enqueue(&job) : job_run(&job);
    if (result < 0 && !span)
        queue_wait(array->on.queue); /* earlier commands may still hold the caller's memory */
    copier_return_scratch(array->copier, job.host_scratch);
    copier_return_scratch(array->copier, job.device_scratch);
    return result;
}

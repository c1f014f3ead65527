/* liblayouttune: ask for the fastest memory layout on an OpenCL device, and use it.
 *
 * A call that returns int gives 0 or a negative errno value; ltune_error() then has the cause.
 * `ret_` parameters are set only on success. Every ltune_*_free accepts NULL, and objects may be
 * freed in any order. Any thread may use any object, so long as no other is changing or freeing it.
 * The library never prints, exits or touches signals. */
#ifndef LAYOUTTUNE_H
#define LAYOUTTUNE_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ltune_problem ltune_problem;
typedef struct ltune_answer ltune_answer;
typedef struct ltune_layout ltune_layout;
typedef struct ltune_array ltune_array;
typedef struct ltune_kernel ltune_kernel;

typedef enum {
    LTUNE_U8,
    LTUNE_U16,
    LTUNE_U32,
    LTUNE_F16,
    LTUNE_F32,
    LTUNE_F64,
    LTUNE_I8,
    LTUNE_I16,
    LTUNE_I32,
    LTUNE_I64,
    LTUNE_U64
} ltune_type;

/* Storages and orders are bits, so that a set of them is their bitwise or. */
typedef enum {
    LTUNE_BUFFER = 1,
    LTUNE_IMAGE = 2,
    LTUNE_IMAGE_BUFFER = 4,
    LTUNE_IMAGE_FROM_BUFFER = 8
} ltune_storage;

typedef enum { LTUNE_INTERLEAVED = 1, LTUNE_PADDED = 2, LTUNE_PLANAR = 4 } ltune_order;

/* What an application can take beyond the macro header and plain strides. */
typedef enum {
    LTUNE_GENERATED_KERNELS = 1, /* launches that only ltune_kernel_build can make */
    LTUNE_CHANNEL_BLOCKS = 2,
    LTUNE_TILES = 4,
    LTUNE_SWAPPED_AXES = 8,
    LTUNE_ALL_FEATURES = 0x7fffffff /* also those of later releases */
} ltune_feature;

typedef enum { LTUNE_MEASURED, LTUNE_ESTIMATED, LTUNE_STALE, LTUNE_DEFAULT } ltune_source;

typedef enum { LTUNE_QUICK, LTUNE_NORMAL, LTUNE_EXHAUSTIVE } ltune_effort;

/* Why this thread's latest failing call failed. Valid until its next call into the library. */
const char *ltune_error(void);

const char *ltune_version(void);

/* Problems */

/* `pattern` names a built-in pattern or your own workload. `shape` has `rank` extents, fastest axis
 * first: {width, height}. */
int ltune_problem_new(const char *pattern, ltune_type type, unsigned channels, unsigned rank,
                      const uint64_t *shape, ltune_problem **ret_problem);
void ltune_problem_free(ltune_problem *problem);

/* Makes the problem about your own kernel. `manifest` is JSON text or NULL. Both are copied. */
int ltune_problem_set_source(ltune_problem *problem, const char *source, const char *manifest);

/* The same from a file, with compiler options. A NULL `source` is read from `path`. `options` is
 * NULL or ends with NULL, as in {"-I", "include", "-DGAIN=2", NULL}; only -I and -D are taken.
 * #include "file" is looked for beside `path`, or with a NULL path in the working directory, and
 * then in the -I folders. Files are read now, and what they hold counts as part of the source. */
int ltune_problem_set_source_with(ltune_problem *problem, const char *source, const char *path,
                                  const char *const *options, const char *manifest);

/* What the application can take. Each set is a bitwise or; for widths, of 1, 2, 4, 8 and 16. */
int ltune_problem_set_storages(ltune_problem *problem, unsigned storages);
int ltune_problem_set_orders(ltune_problem *problem, unsigned orders);
int ltune_problem_set_vector_widths(ltune_problem *problem, unsigned widths);
int ltune_problem_set_max_padding(ltune_problem *problem, unsigned percent);

/* A bitwise or of ltune_feature; the default is LTUNE_GENERATED_KERNELS. An application that
 * reaches its arrays only through this library should take LTUNE_ALL_FEATURES. One that compiles
 * the macro header itself gets the launch that was timed with the header by taking 0. */
int ltune_problem_set_features(ltune_problem *problem, unsigned features);

/* Holds the array of that name, or for NULL the first input, to a layout that the application has
 * already, such as a wrapped array's. The rest is tuned around it. Set the source first. */
int ltune_problem_pin(ltune_problem *problem, const char *array, const ltune_layout *layout);

/* The passes between an upload and a download. The answer then minimises the total time,
 * conversion included. 0, the default, is very many. */
int ltune_problem_set_passes(ltune_problem *problem, uint64_t passes);

/* How hard ltune_tune and ltune_submit search. A budget of 0 is the daemon's. */
int ltune_problem_set_effort(ltune_problem *problem, ltune_effort effort, unsigned budget_ms);

/* If `accept` is not 0, tuning on a busy device keeps its result, which the note calls noisy. */
int ltune_problem_set_accept_noisy(ltune_problem *problem, int accept);

/* Names the original kernel that the problem's source was ported from. Tuning then takes its output
 * as the right answer, and times it too. `baseline` is the path of its source or of a recording,
 * with ":KERNEL" after it if there are several; or a description, as JSON text or a .json file. */
int ltune_problem_set_baseline(ltune_problem *problem, const char *baseline);

/* Makes a pipeline: one more workload that reads the same array. The problem's own is stage 0.
 * `source` and `manifest` are NULL for a workload that the daemon knows by name. */
int ltune_problem_add_stage(ltune_problem *problem, const char *pattern, const char *source,
                            const char *manifest);
int ltune_problem_add_stage_with(ltune_problem *problem, const char *pattern, const char *source,
                                 const char *path, const char *const *options,
                                 const char *manifest);

/* How often a stage runs, relative to the others. The default is 1. */
int ltune_problem_set_weight(ltune_problem *problem, unsigned stage, unsigned weight);

/* Answers */

/* Never waits for a benchmark. Without a reply within 50 ms the answer is LTUNE_DEFAULT.
 * LAYOUTTUNE_RECIPE, if set, holds a recipe's JSON that is used instead of asking. */
int ltune_query(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer);

/* As ltune_query, and has the problem tuned in the background unless it is measured already.
 * If no daemon takes the job it still succeeds, and ltune_answer_note says why. */
int ltune_submit(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer);

/* Measures now and waits. -EBUSY means that something else is using the device. */
int ltune_tune(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer);

/* The same, but it cancels the job and gives -ECANCELED soon after `cancel_fd` becomes readable or
 * is hung up. Write to a pipe from a signal handler or another thread. Nothing is read from it. */
int ltune_tune_cancellable(const ltune_problem *problem, cl_device_id device, int cancel_fd,
                           ltune_answer **ret_answer);

/* The answer that a recipe's JSON gives, with no daemon involved. It counts as LTUNE_DEFAULT.
 * NULL gives plain: an interleaved, tight buffer and one pixel per work-item. */
int ltune_answer_new(const ltune_problem *problem, cl_device_id device, const char *recipe,
                     ltune_answer **ret_answer);
void ltune_answer_free(ltune_answer *answer);

/* What these return lives as long as the answer. */
ltune_source ltune_answer_source(const ltune_answer *answer);
/* Why it is not measured, and any warnings about the kernel or its tuning; or "". */
const char *ltune_answer_note(const ltune_answer *answer);
const char *ltune_answer_recipe(const ltune_answer *answer);
const char *ltune_answer_build_options(const ltune_answer *answer); /* of the first kernel */
unsigned ltune_answer_vector_width(const ltune_answer *answer);     /* of the first kernel */
size_t ltune_answer_work_group(const ltune_answer *answer, unsigned axis);

/* A pipeline's answer for one stage, or NULL past the last. Stage 0 is the answer itself. */
const ltune_answer *ltune_answer_stage(const ltune_answer *answer, unsigned stage);

/* The workload's arrays in order of first appearance, then NULL. */
const char *ltune_answer_array_name(const ltune_answer *answer, unsigned index);

/* That array's layout, or NULL if there is none. A NULL name is the first input. */
const ltune_layout *ltune_answer_layout(const ltune_answer *answer, const char *array);

/* One pass, one pass of plain, and the conversion from and to packed data. 0 if not known. */
uint64_t ltune_answer_time_ns(const ltune_answer *answer);
uint64_t ltune_answer_plain_ns(const ltune_answer *answer);
uint64_t ltune_answer_conversion_ns(const ltune_answer *answer);

/* One pass of the baseline. 0 unless the result was tuned with one. */
uint64_t ltune_answer_baseline_ns(const ltune_answer *answer);

/* The passes that repay the conversion. UINT64_MAX if none do or it is not known. */
uint64_t ltune_answer_break_even_passes(const ltune_answer *answer);

/* Layouts. Past the rank an extent is 1 and a stride 0. */

ltune_type ltune_layout_type(const ltune_layout *layout);
unsigned ltune_layout_channels(const ltune_layout *layout);
unsigned ltune_layout_rank(const ltune_layout *layout);
uint64_t ltune_layout_extent(const ltune_layout *layout, unsigned axis);
ltune_storage ltune_layout_storage(const ltune_layout *layout);
ltune_order ltune_layout_order(const ltune_layout *layout);
uint64_t ltune_layout_stride_bytes(const ltune_layout *layout, unsigned axis);
uint64_t ltune_layout_channel_stride_bytes(const ltune_layout *layout);
uint64_t ltune_layout_size_bytes(const ltune_layout *layout);
uint64_t ltune_layout_offset_bytes(const ltune_layout *layout); /* 0 unless it was wrapped */

/* Tiles and channel blocks split an axis into blocks of n: its index i then adds i % n times the
 * stride and i / n times the block's stride. Both are 0 for an axis that is not split. */
#define LTUNE_CHANNEL_AXIS 4
uint64_t ltune_layout_block_size(const ltune_layout *layout, unsigned axis);
uint64_t ltune_layout_block_stride_bytes(const ltune_layout *layout, unsigned axis);

/* Arrays. Each keeps its queue. Calls that name no other do their work there, after what the queue
 * was given before, even if it runs commands out of order. */

/* Allocates the workload's array of that name. A NULL name is the first input. */
int ltune_array_new(cl_command_queue queue, const ltune_answer *answer, const char *name,
                    ltune_array **ret_array);

/* Allocates in a layout of your choice: `recipe` is the JSON of one array's recipe, such as
 * {"storage":"buffer","order":"planar","alignBytes":128}, or NULL for plain. */
int ltune_array_new_custom(cl_command_queue queue, ltune_type type, unsigned channels,
                           unsigned rank, const uint64_t *shape, const char *recipe,
                           ltune_array **ret_array);

/* An array over a buffer that you have, which it retains. Nothing is copied, and no byte between or
 * around its elements is ever written. `stride_bytes` has one entry per axis and then one for the
 * channels, all positive; NULL is packed and interleaved. */
int ltune_array_wrap(cl_command_queue queue, cl_mem buffer, ltune_type type, unsigned channels,
                     unsigned rank, const uint64_t *shape, uint64_t offset_bytes,
                     const int64_t *stride_bytes, ltune_array **ret_array);

/* The same over a 2D image, or a 1D one over a buffer, of order CL_R, CL_RG or CL_RGBA. Normalised
 * channels count as their integers: CL_UNORM_INT8 is LTUNE_U8, from 0 to 255. */
int ltune_array_wrap_image(cl_command_queue queue, cl_mem image, ltune_array **ret_array);

/* The same memory, with its bits taken as another type of the same size. */
int ltune_array_view(const ltune_array *array, ltune_type type, ltune_array **ret_array);
void ltune_array_free(ltune_array *array);

/* Both live as long as the array. The memory is an image for every storage but LTUNE_BUFFER. */
const ltune_layout *ltune_array_layout(const ltune_array *array);
cl_mem ltune_array_memory(const ltune_array *array);

/* The whole array, from or to packed, interleaved host memory. Both wait until it is done. */
int ltune_array_upload(ltune_array *array, const void *host);
int ltune_array_download(const ltune_array *array, void *host);

/* A region: `origin` and `extent` have one entry per axis, in pixels. A NULL origin is the first
 * pixel and a NULL extent is the rest. `host` points to the region's first element.
 * `host_stride_bytes` has one entry per axis and then one for channels, of any sign; NULL is
 * packed. */
int ltune_array_upload_region(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
                              const void *host, const int64_t *host_stride_bytes);
int ltune_array_download_region(const ltune_array *array, const uint64_t *origin,
                                const uint64_t *extent, void *host,
                                const int64_t *host_stride_bytes);

/* Sets a region to `pixel`, which has one element per channel. Enqueues and does not wait. */
int ltune_array_fill(ltune_array *array, const uint64_t *origin, const uint64_t *extent,
                     const void *pixel);

/* Copy on the device between any two layouts of one type, channel count and rank. Regions of one
 * array must not overlap. Both enqueue on the queue of `to` and do not wait. */
int ltune_array_copy(ltune_array *to, const ltune_array *from);
int ltune_array_copy_region(ltune_array *to, const uint64_t *to_origin, const ltune_array *from,
                            const uint64_t *from_origin, const uint64_t *extent);

/* Kernels */

/* Compiles for the answer. A NULL `source` is the problem's own, or its built-in pattern's.
 * Other source reuses the answer: its inputs take the layout of the answer's first input, and the
 * arrays that it writes take that of the answer's output. If the problem only named a stored
 * workload, source with that one's kernel and array names takes the whole answer, and the arrays'
 * borders. */
int ltune_kernel_build(cl_command_queue queue, const ltune_answer *answer, const char *source,
                       ltune_kernel **ret_kernel);

/* The same with a path and options as for ltune_problem_set_source_with. Here and above, a NULL
 * path or NULL options are the problem's. */
int ltune_kernel_build_with(cl_command_queue queue, const ltune_answer *answer, const char *source,
                            const char *path, const char *const *options,
                            ltune_kernel **ret_kernel);
void ltune_kernel_free(ltune_kernel *kernel);

/* Set an LT_ARG for later launches. It starts with the manifest's value. */
int ltune_kernel_set_integer(ltune_kernel *kernel, const char *name, int64_t value);
int ltune_kernel_set_real(ltune_kernel *kernel, const char *name, double value);

/* The same for a vector or a small array, from all of its `count` numbers in C's order. `type` is
 * theirs, of 32 or 64 bits, and they are converted: (kernel, "matrix", LTUNE_F32, entries, 9). */
int ltune_kernel_set_values(ltune_kernel *kernel, const char *name, ltune_type type,
                            const void *values, unsigned count);

/* Enqueues one pass: every kernel of the source, in order. `arrays` stand in order of first
 * appearance. They may have another size than the problem's. If `ret_event` is not NULL it gets the
 * last command's event, which the caller releases. The pass keeps its place on the kernel's queue
 * and on the arrays' queues. */
int ltune_kernel_launch(ltune_kernel *kernel, ltune_array *const *arrays, unsigned n_arrays,
                        cl_event *ret_event);

/* Enqueues the one kernel of that name. `arrays` are its own, in the order of its parameters. */
int ltune_kernel_launch_one(ltune_kernel *kernel, const char *name, ltune_array *const *arrays,
                            unsigned n_arrays, cl_event *ret_event);

/* For bindings. The name of each LT_ARG, then NULL. */
const char *ltune_kernel_scalar_name(const ltune_kernel *kernel, unsigned index);

/* For a launch of that name, or for NULL a pass, with so many arrays: each one's type, and whether
 * it is written. */
int ltune_kernel_arrays(const ltune_kernel *kernel, const char *name, unsigned n_arrays,
                        ltune_type *ret_types, int *ret_written);

/* Commands with wait lists and events, in the manner of OpenCL's own.
 *
 * `queue` is any queue of the context, or NULL for that of the (first) array or the kernel. The
 * command starts after the `n_waits` events of `waits`, and on an out-of-order queue after nothing
 * else. No call waits. If `ret_event` is not NULL it gets an event that completes with the command,
 * and that the caller releases. The other arguments are those of the calls above. */

/* `host` must stay valid, and for an upload unchanged, until the command is complete; after a
 * failure, until the queue is finished. */
int ltune_enqueue_upload(cl_command_queue queue, ltune_array *array, const uint64_t *origin,
                         const uint64_t *extent, const void *host, const int64_t *host_stride_bytes,
                         unsigned n_waits, const cl_event *waits, cl_event *ret_event);
int ltune_enqueue_download(cl_command_queue queue, const ltune_array *array, const uint64_t *origin,
                           const uint64_t *extent, void *host, const int64_t *host_stride_bytes,
                           unsigned n_waits, const cl_event *waits, cl_event *ret_event);
int ltune_enqueue_fill(cl_command_queue queue, ltune_array *array, const uint64_t *origin,
                       const uint64_t *extent, const void *pixel, unsigned n_waits,
                       const cl_event *waits, cl_event *ret_event);

/* With no origins and no extent, the two shapes must be equal. */
int ltune_enqueue_copy(cl_command_queue queue, ltune_array *to, const uint64_t *to_origin,
                       const ltune_array *from, const uint64_t *from_origin, const uint64_t *extent,
                       unsigned n_waits, const cl_event *waits, cl_event *ret_event);

/* The arguments of ltune_kernel_set_values. */
typedef struct {
    const char *name;
    ltune_type type;
    const void *values;
    unsigned count;
} ltune_scalar;

/* Start from zeroes. Only the arrays are required. */
typedef struct {
    ltune_array *const *arrays;
    unsigned n_arrays;
    const char *name; /* one kernel, as for ltune_kernel_launch_one; NULL is a pass */

    /* They hold for this launch alone, so threads may share a kernel and each pass their own. */
    const ltune_scalar *scalars;
    unsigned n_scalars;

    /* A region of each kernel's domain, as for a transfer. Pixels outside it keep their values,
     * and positions and edges are still those of the whole array. */
    const uint64_t *origin, *extent;
    unsigned region_rank; /* the entries that each has, which is the domain's rank */
} ltune_launch;

int ltune_enqueue_kernel(cl_command_queue queue, ltune_kernel *kernel, const ltune_launch *launch,
                         unsigned n_waits, const cl_event *waits, cl_event *ret_event);

#ifdef __cplusplus
}
#endif

#endif

/* bench-convert [DEVICE-NAME-PART] [--smoke]
 *
 * Conversions against the ceiling, and uploads against clEnqueueWriteBuffer, one JSON object a
 * line. The targets hold for a GPU at full size. */
#include "client/library/array/array.h"
#include "tests/support/device.h"

#include <stdio.h>
#include <string.h>

#define SAMPLES 9
#define LEAST_SHARE_OF_CEILING 0.85
#define MOST_UPLOAD_RATIO 1.1

static const ArrayRecipe plain = {0}, planar = {.order = ORDER_PLANAR},
                         padded = {.order = ORDER_PADDED},
                         pitched = {.align_bytes = 128, .odd_pitch = true},
                         swapped = {.swap_axes = true}, tiled = {.tile_width = 8, .tile_height = 8},
                         planar_tiled = {.order = ORDER_PLANAR, .tile_width = 16, .tile_height = 4},
                         blocked = {.order = ORDER_PLANAR, .channel_block = 4};

typedef struct {
    const char *name;
    ElementType type;
    unsigned channels, narrower_by;
    const ArrayRecipe *recipe;
} Case;

static const Case cases[] = {
    {"u8x3 planar", TYPE_U8, 3, 0, &planar},
    {"u8x4 planar", TYPE_U8, 4, 0, &planar},
    {"f32x3 planar", TYPE_F32, 3, 0, &planar},
    {"f32x4 planar", TYPE_F32, 4, 0, &planar},
    {"u8x3 padded", TYPE_U8, 3, 0, &padded},
    {"f32x3 padded", TYPE_F32, 3, 0, &padded},
    {"f32x1 pitched", TYPE_F32, 1, 0, &pitched},
    {"u8x3 pitched, odd width", TYPE_U8, 3, 1, &pitched},
    {"f32x1 swapped", TYPE_F32, 1, 0, &swapped},
    {"u8x1 swapped", TYPE_U8, 1, 0, &swapped},
    {"u8x3 swapped", TYPE_U8, 3, 0, &swapped},
    {"u8x3 swapped, odd width", TYPE_U8, 3, 1, &swapped},
    {"u16x1 swapped", TYPE_U16, 1, 0, &swapped},
    {"f32x3 swapped", TYPE_F32, 3, 0, &swapped},
    {"f32x32 planar", TYPE_F32, 32, 0, &planar},
    {"f32x1 tiles", TYPE_F32, 1, 0, &tiled},
    {"u8x3 tiles", TYPE_U8, 3, 0, &tiled},
    {"u8x3 planar tiles", TYPE_U8, 3, 0, &planar_tiled},
    {"f32x32 channel blocks", TYPE_F32, 32, 0, &blocked},
};

typedef struct {
    TestDevice device;
    uint64_t width, height;
    bool has_targets;
} Bench;

/* What one timing acts on. */
typedef struct {
    ltune_array *to, *from;
    const void *host;
    uint64_t bytes;
} Subject;

typedef int Timer(const Subject *subject, uint64_t *ret_ns);

static int time_conversion(const Subject *subject, uint64_t *ret_ns) {
    Span span = {0};

    TRY(array_convert(subject->to, subject->from, &span));
    return span_finish(&span, ret_ns);
}

static int time_ceiling(const Subject *subject, uint64_t *ret_ns) {
    Span span = {0};
    cl_event event;

    TRY(opencl_check(clEnqueueCopyBuffer(subject->to->on.queue, subject->from->buffer,
                                         subject->to->buffer, 0, 0, subject->bytes, 0, NULL,
                                         &event),
                     "copying"));
    span_add(&span, event);
    return span_finish(&span, ret_ns);
}

static int time_upload(const Subject *subject, uint64_t *ret_ns) {
    uint64_t start = now_ns();

    TRY(ltune_array_upload(subject->to, subject->host));
    *ret_ns = now_ns() - start;
    return 0;
}

static int time_write(const Subject *subject, uint64_t *ret_ns) {
    cl_command_queue queue = subject->to->on.queue;
    uint64_t start = now_ns();

    TRY(opencl_check(clEnqueueWriteBuffer(queue, subject->to->buffer, CL_TRUE, 0, subject->bytes,
                                          subject->host, 0, NULL, NULL),
                     "writing"));
    TRY(opencl_check(clFinish(queue), "waiting"));
    *ret_ns = now_ns() - start;
    return 0;
}

static int compare_ratios(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The two take turns, so that a drift touches both. The first turn warms up. */
static int median_ratio(Timer *over, Timer *under, const Subject *subject, double *ret) {
    double ratios[1 + SAMPLES];

    for (unsigned i = 0; i < COUNT_OF(ratios); i++) {
        uint64_t over_ns, under_ns;

        TRY(over(subject, &over_ns));
        TRY(under(subject, &under_ns));
        ratios[i] = (double)over_ns / (double)MAX(under_ns, 1);
    }
    qsort(ratios + 1, SAMPLES, sizeof *ratios, compare_ratios);
    *ret = ratios[1 + SAMPLES / 2];
    return 0;
}

static void report(const char *what, const Case *c, const char *detail, double value,
                   const char *unit, const char *bound, double target) {
    printf("{\"name\":\"%s %s%s\",\"value\":%.3f,\"unit\":\"%s\"", what, c->name, detail, value,
           unit);
    if (bound)
        printf(",\"%s\":%g", bound, target);
    printf("}\n");
}

static int report_conversion(const Bench *bench, const Case *c, const char *what,
                             const Subject *subject) {
    /* The fourth element of a padded pixel is traffic that no conversion can avoid. */
    double traffic = c->recipe == &padded ? (3.0 + 4.0) / (3.0 + 3.0) : 1;
    double share;

    TRY(median_ratio(time_ceiling, time_conversion, subject, &share));
    report(what, c, "", share * traffic, "of the ceiling", bench->has_targets ? "atLeast" : NULL,
           LEAST_SHARE_OF_CEILING);
    return 0;
}

static int report_upload(const Bench *bench, const Case *c, const Subject *subject) {
    const char *unit = "x clEnqueueWriteBuffer";
    double best = 0;

    for (unsigned way = TRANSFER_RECT; way < TRANSFER_COUNT; way++)
        for (unsigned pinned = 0; pinned < 2; pinned++) {
            char detail[32];
            double ratio;

            subject->to->transfer = (Transfer)way;
            subject->to->pinned = pinned;
            TRY(median_ratio(time_upload, time_write, subject, &ratio));
            snprintf(detail, sizeof detail, ": %s%s", transfer_names.names[way],
                     pinned ? ", pinned" : "");
            report("upload", c, detail, ratio, unit, NULL, 0);
            best = best == 0 ? ratio : MIN(best, ratio);
        }
    report("upload", c, ": the winning way", best, unit, bench->has_targets ? "atMost" : NULL,
           MOST_UPLOAD_RATIO);
    return 0;
}

static int run_case(const Bench *bench, const Case *c) {
    Format format = {
        c->type,
        c->channels,
        {2, {bench->width - c->narrower_by, bench->height / divide_up(c->channels, 4), 1, 1}}};
    uint64_t bytes = format_packed_bytes(&format);
    CLEANUP(ltune_array_free) ltune_array *packed = NULL;
    CLEANUP(ltune_array_free) ltune_array *other = NULL;
    CLEANUP(free) uint8_t *host = malloc(bytes);
    CLEANUP(free) uint8_t *back = malloc(bytes);
    Layout layout;

    if (!host || !back)
        return fail_memory();
    for (uint64_t i = 0; i < bytes; i++)
        host[i] = (uint8_t)(i * HASH_START >> 40);
    TRY(layout_compute(&format, &plain, &layout));
    TRY(array_new(bench->device.queue, &layout, NULL, &packed));
    TRY(layout_compute(&format, c->recipe, &layout));
    TRY(array_new(bench->device.queue, &layout, NULL, &other));

    TRY(ltune_array_upload(packed, host));
    TRY(ltune_array_copy(other, packed));
    TRY(ltune_array_fill(packed, NULL, NULL, (cl_ulong[MAX_CHANNELS]){0}));
    TRY(ltune_array_copy(packed, other));
    TRY(ltune_array_download(packed, back));
    if (memcmp(host, back, bytes) != 0)
        return fail(EBADMSG, "a conversion to %s and back changed the data", c->name);

    TRY(report_conversion(bench, c, "convert to", &(Subject){other, packed, NULL, bytes}));
    TRY(report_conversion(bench, c, "convert from", &(Subject){packed, other, NULL, bytes}));
    if (c->type != TYPE_U8 || c->channels != 3 || array_recipe_features(c->recipe))
        return 0;
    return report_upload(bench, c, &(Subject){other, NULL, host, bytes});
}

static int run(bool smoke) {
    Bench bench;
    int result = 0;

    TRY(test_device_open(&bench.device));
    bench.has_targets = !smoke && bench.device.description.kind == DEVICE_GPU;
    bench.width = smoke ? 64 : bench.has_targets ? 7680 : 3840;
    bench.height = bench.width * 9 / 16;
    for (unsigned i = 0; i < COUNT_OF(cases) && result == 0; i++)
        result = run_case(&bench, &cases[i]);
    test_device_close(&bench.device);
    return result;
}

int main(int argc, char **argv) {
    bool smoke = false;

    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--smoke") == 0)
            smoke = true;
        else
            setenv("LAYOUTTUNE_TEST_DEVICE", argv[i], 1);
    if (run(smoke) == 0)
        return 0;
    fprintf(stderr, "bench-convert: %s\n", failure());
    return 1;
}

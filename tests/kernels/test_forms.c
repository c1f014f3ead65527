/* The parts of the header that no built-in pattern uses. */
#include "tests/kernels/run.h"

#include "tests/support/check.h"

typedef struct {
    const char *source, *manifest;
    /* Element c of pixel (x, y) of the last array. */
    unsigned (*element)(const HostArray *inputs, int64_t x, int64_t y, unsigned c);
} Form;

static TestDevice device;
static const Form *form;

static unsigned at(const HostArray *array, int64_t x, int64_t y, unsigned c) {
    const uint64_t *extent = array->format.shape.extent;

    x = MAX(0, MIN(x, (int64_t)extent[0] - 1));
    y = MAX(0, MIN(y, (int64_t)extent[1] - 1));
    return ((const uint8_t *)array->bytes)[(y * extent[0] + x) * array->format.channels + c];
}

static unsigned blocks_element(const HostArray *in, int64_t x, int64_t y, unsigned c) {
    return at(&in[0], x ^ 1, y ^ 1, c) + at(&in[0], (x & ~1) + 3, y & ~1, c);
}

static const Form blocks = {
    "LT_KERNEL(mirror, LT_IN_BLOCK(src, 2, 2), LT_OUT_BLOCK(dst, 2, 2)) {\n"
    "    LT_EACH_CHANNEL(src, c) LT_UNROLL for (int i = 0; i < 4; i++)\n"
    "        lt_write_block(dst, c, i % 2, i / 2, lt_read_near(src, c, 1 - i % 2, 1 - i / 2) +\n"
    "                                             lt_read_near(src, c, 3));\n"
    "}\n",
    NULL, blocks_element};

static unsigned in_place_element(const HostArray *in, int64_t x, int64_t y, unsigned c) {
    unsigned old = at(&in[1], x, y, c);

    return c == 1 && old > 99 ? at(&in[0], old, 0, 0) + 7 : old;
}

static const Form in_place = {
    "#include <layouttune.cl>\n"
    "static int shifted(int value, int by) { return value + by; }\n"
    "LT_KERNEL(look_up, LT_IN(table), LT_INOUT(image), LT_ARG(int, by)) {\n"
    "    if (lt_read(image, 1) <= 99) return;\n"
    "    lt_write(image, 1, lt_read_at(table, 0, lt_read(image, 1)));\n"
    "    lt_write(image, 1, shifted(lt_read(image, 1), by));\n"
    "}\n",
    "{\"arrays\": {\"table\": {\"channels\": 1, \"shape\": [200, 1]}}, \"scalars\": {\"by\": 7}}",
    in_place_element};

static unsigned far_element(const HostArray *in, int64_t x, int64_t y, unsigned c) {
    return c > 0 ? 0 : at(&in[0], x + at(&in[0], x, y, 1) % 41 - 20, y - 3, 2);
}

static const Form far = {
    "LT_KERNEL(displace, LT_IN_TILED(src, 4, 3), LT_OUT(dst)) {\n"
    "    lt_write(dst, 0, lt_read_near(src, 7, lt_read(src, 1) % 41 - 20, -3));\n"
    "    lt_write(dst, 3, 1);\n"
    "}\n",
    NULL, far_element};

static unsigned group_element(const HostArray *in, int64_t x, int64_t y, unsigned c) {
    return at(&in[0], x + 1, y, c);
}

static const Form group = {
    "LT_GROUP_KERNEL(pass_left, LT_IN(src), LT_OUT(dst), LT_LOCAL(uchar, shared, 512)) {\n"
    "    int item = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
    "    LT_EACH_CHANNEL(src, c) shared[item * 3 + c] = lt_read(src, c);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    bool last = get_local_id(0) == get_local_size(0) - 1;\n"
    "    LT_EACH_CHANNEL(src, c)\n"
    "        lt_write(dst, c, last ? lt_read_near(src, c, 1) : shared[item * 3 + 3 + c]);\n"
    "}\n",
    NULL, group_element};

static void form_reference(const Plan *plan, const HostArray *inputs, HostArray *expected) {
    const Format *format = &plan->layouts[1].format;
    uint8_t *next = malloc(format_packed_bytes(format));

    expected[1] = (HostArray){*format, next};
    for (int64_t y = 0; y < (int64_t)format->shape.extent[1]; y++)
        for (int64_t x = 0; x < (int64_t)format->shape.extent[0]; x++)
            for (unsigned c = 0; c < format->channels; c++)
                *next++ = (uint8_t)form->element(inputs, x, y, c);
}

static void matches_reference(void **state) {
    CLEANUP(workload_free) Workload *workload = NULL;
    unsigned seed = 1, ran = 0;

    form = *state;
    assert_ok(workload_parse(
        &(WorkloadText){"form", form->source, "form.cl", form->manifest, "form.json"}, &workload));
    for (unsigned i = 0; i < 4 * trial_rounds(); i++)
        ran += trial_run(&(Trial){.device = &device,
                                  .workload = workload,
                                  .reference = form_reference,
                                  .format = {TYPE_U8, 3, {2, {0, 7, 1, 1}}},
                                  .storage = i % 4 == 3 ? STORAGE_IMAGE : STORAGE_BUFFER,
                                  .order = (i + 1) % ORDER_COUNT,
                                  .vector_width = 16U >> i % 5},
                         &seed);
    assert_true(ran >= 3);
}

#define FORM(name) \
    { #name, matches_reference, NULL, NULL, (void *)&(name) }

int main(void) {
    const struct CMUnitTest tests[] = {FORM(blocks), FORM(in_place), FORM(far), FORM(group)};

    assert_ok(test_device_open(&device));
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    test_device_close(&device);
    return failed;
}

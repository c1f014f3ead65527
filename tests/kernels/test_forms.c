/* The parts of the header that no built-in pattern uses. */
#include "tests/kernels/run.h"

#include "tests/support/check.h"

typedef struct {
    const char *source, *manifest;
    /* Element c of the second array's pixel at p. */
    unsigned (*element)(const HostArray *inputs, const int64_t *p, unsigned c);
    Shape shape;                   /* 2D if left out */
    void (*adjust)(Recipe *drawn); /* if set, it runs in that one recipe */
} Form;

static TestDevice device;
static const Form *form;

/* Positions are long double, which holds the sum of any two integers closely enough. */
static unsigned at_4d(const HostArray *array, const long double position[MAX_RANK], long double c) {
    const Format *format = &array->format;
    uint64_t pixel = 0;

    for (int axis = MAX_RANK - 1; axis >= 0; axis--)
        pixel = pixel * format->shape.extent[axis] +
                (uint64_t)MAX(0, MIN(position[axis], format->shape.extent[axis] - 1));
    return ((const uint8_t *)array
                ->bytes)[pixel * format->channels + (unsigned)MAX(0, MIN(c, format->channels - 1))];
}

static unsigned at(const HostArray *array, int64_t x, int64_t y, unsigned c) {
    return at_4d(array, (long double[MAX_RANK]){x, y}, c);
}

static unsigned blocks_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[0] ^ 1, p[1] ^ 1, c) + at(&in[0], (p[0] & ~1) + 3, p[1] & ~1, c);
}

static const Form blocks = {
    "LT_KERNEL(mirror, LT_IN_BLOCK(src, 2, 2), LT_OUT_BLOCK(dst, 2, 2)) {\n"
    "    LT_EACH_CHANNEL(src, c) LT_UNROLL for (int i = 0; i < 4; i++)\n"
    "        lt_write_block(dst, c, i % 2, i / 2, lt_read_near(src, c, 1 - i % 2, 1 - i / 2) +\n"
    "                                             lt_read_near(src, c, 3));\n"
    "}\n",
    .element = blocks_element};

static unsigned in_place_element(const HostArray *in, const int64_t *p, unsigned c) {
    unsigned old = at(&in[1], p[0], p[1], c);

    return c == 1 && old > 99 ? at(&in[0], old, 0, 0) + 7 : old;
}

static const Form in_place = {
    "#include <layouttune.cl>\n"
    "static int shifted(int value, int by) { return value + by; }\n"
    "LT_KERNEL(look_up, LT_IN(table), LT_INOUT(image), LT_ARG(int, by)) {\n"
    "    if (lt_read(image, 1) <= 99) return;\n"
    "    lt_write(image, 1, lt_read_at(table, 0, lt_read(image, 1)));\n"
    "    lt_write(image, 1, shifted(lt_read_at(image, 1, lt_x, lt_y), by - 3));\n"
    "    lt_write(image, 1, shifted(lt_read(image, 1), 3));\n"
    "}\n",
    "{\"arrays\": {\"table\": {\"channels\": 1, \"shape\": [200, 1]}}, \"scalars\": {\"by\": 7}}",
    .element = in_place_element};

static unsigned far_element(const HostArray *in, const int64_t *p, unsigned c) {
    return c > 0 ? 0 : at(&in[0], p[0] + at(&in[0], p[0], p[1], 1) % 41 - 20, p[1] - 3, 2);
}

static const Form far = {
    "LT_KERNEL(displace, LT_IN_TILED(src, 4, 3), LT_OUT(dst)) {\n"
    "    lt_write(dst, 0, lt_read_near(src, 7, lt_read(src, 1) % 41 - 20, -3));\n"
    "    lt_write(dst, 3, 1);\n"
    "}\n",
    .element = far_element};

static unsigned group_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[0] + 1, p[1], c);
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
    .element = group_element};

static unsigned past_halo_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[0], p[1] + 2, c);
}

/* The first array is tight and staged, and the second takes whole vectors. */
static void make_tight_tile(Recipe *recipe) {
    recipe->arrays[0] = (ArrayRecipe){.order = recipe->arrays[0].order};
    recipe->arrays[1] = (ArrayRecipe){.align_bytes = 16};
    recipe->kernels[0].lanes = LANES_UNROLLED;
    recipe->kernels[0].tile.used = true;
}

/* Oclgrind reports a misaligned load if the rows past the halo are read as whole vectors. */
static const Form past_halo = {
    "LT_KERNEL(lift, LT_IN_TILED(src, 1, 1), LT_OUT(dst)) {\n"
    "    LT_EACH_CHANNEL(src, c) lt_write(dst, c, lt_read_near(src, c, 0, 2));\n"
    "}\n",
    "{\"arrays\": {\"src\": {}, \"dst\": {}}}", past_halo_element, .adjust = make_tight_tile};

static unsigned squares_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[1], p[0], c) + at(&in[0], p[1] + 1, p[0], 0);
}

/* A loop transposes whole squares of the first array. */
static void make_squares(Recipe *recipe) {
    recipe->arrays[0] = (ArrayRecipe){.order = ORDER_PADDED};
    recipe->kernels[0] = (KernelRecipe){4, LANES_LOOP, {3, 2, 1}, .steps = 1, .block_y = 8};
}

static const Form squares = {
    "LT_KERNEL(turn, LT_IN_TRANSPOSED(src), LT_OUT(dst)) {\n"
    "    LT_EACH_CHANNEL(src, c) lt_write(dst, c, lt_read(src, c) + lt_read_near(src, 0, 0, 1));\n"
    "}\n",
    .element = squares_element, .shape = {2, {0, 19, 1, 1}}, .adjust = make_squares};

static unsigned masked_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[0], p[1], c) + at(&in[2], p[0], p[1], c);
}

static void make_swapped_mask(Recipe *recipe) {
    recipe->arrays[2] = (ArrayRecipe){.order = ORDER_PADDED, .swap_axes = true};
    recipe->kernels[0] =
        (KernelRecipe){4, LANES_LOOP, {3, 2, 1}, .steps = 1, .block_y = 2, .block_z = 2};
}

/* At a depth of 1 the 2D array covers the domain, though it has no axis for the block's slices. */
static const Form flat_volume = {
    "LT_KERNEL(masked, LT_IN(src), LT_OUT(dst), LT_IN(mask)) {\n"
    "    LT_EACH_CHANNEL(src, c) lt_write(dst, c, lt_read(src, c) + lt_read(mask, c));\n"
    "}\n",
    "{\"arrays\": {\"mask\": {\"shape\": [\"x\", \"y\"]}}}",
    masked_element,
    {3, {0, 5, 1, 1}},
    make_swapped_mask};

static unsigned once_element(const HostArray *in, const int64_t *p, unsigned c) {
    return at(&in[0], p[0], p[1], c) + at(&in[1], p[0], p[1], c);
}

static void make_deep_group(Recipe *recipe) {
    recipe->kernels[0] = (KernelRecipe){2, LANES_UNROLLED, {2, 2, 3}, .steps = 1};
}

/* The work-items behind a 2D array have no pixel. */
static const Form deep_group = {
    "LT_KERNEL(once, LT_IN(src), LT_INOUT(dst)) {\n"
    "    LT_EACH_CHANNEL(src, c) lt_write(dst, c, lt_read(dst, c) + lt_read(src, c));\n"
    "}\n",
    .element = once_element, .adjust = make_deep_group};

#define HUGE_VALUES \
    0, 1, -1, 0x7fffffff, -0x7fffffff - 1, 0xffffffff, 0x100000000, -0x100000000, \
        0x7fffffffffffffff, -0x7fffffffffffffff - 1, 0x80000000, 2, 0x7ffffff0
#define QUOTE(...) #__VA_ARGS__
#define QUOTE_VALUE(...) QUOTE(__VA_ARGS__)

/* Offsets, positions and channels of every type, chosen by the data. */
#define HUGE_SOURCE(parameter) \
    "constant long values[13] = {" QUOTE_VALUE( \
        HUGE_VALUES) "};\n" \
                     "LT_KERNEL(huge, " parameter ", LT_OUT(dst)) {\n" \
                     "    long a = values[lt_read(src, 0) % 13], b = values[lt_read(src, 1) % " \
                     "13];\n" \
                     "    lt_write(dst, 0, lt_read_near(src, (uint)b, (int)a, b, (uint)a, " \
                     "(int)b));\n" \
                     "    lt_write(dst, 1, lt_read_near(src, a, (float)b, (int)a, (int)b, " \
                     "(ulong)a));\n" \
                     "    lt_write(dst, 2, lt_read_at(src, (ulong)a, (uint)b, a, (ulong)b, b));\n" \
                     "    lt_write(dst, a | 0x100000000, 1);\n" \
                     "    lt_write_block(dst, 0, b | 0x100000000, 0, 1);\n" \
                     "}\n"

static unsigned huge_read(const HostArray *src, const int64_t *p, unsigned c, bool swap) {
    static const int64_t values[] = {HUGE_VALUES};
    long double place[MAX_RANK] = {p[swap], p[!swap], p[2], p[3]};
    const int64_t a = values[at_4d(src, place, 0) % 13], b = values[at_4d(src, place, 1) % 13];
    const long double reads[3][1 + MAX_RANK] = {
        {(uint32_t)b, (int32_t)a, b, (uint32_t)a, (int32_t)b},
        {a, (float)b, (int32_t)a, (int32_t)b, (uint64_t)a},
        {(uint64_t)a, (uint32_t)b, a, (uint64_t)b, b}};

    for (unsigned axis = 0; axis < MAX_RANK; axis++)
        place[axis] = c == 2 ? reads[c][1 + axis]
                             : place[axis] + reads[c][1 + (axis < 2 ? axis ^ swap : axis)];
    return at_4d(src, place, reads[c][0]);
}

static unsigned huge_element(const HostArray *in, const int64_t *p, unsigned c) {
    return huge_read(&in[0], p, c, false);
}

static unsigned huge_transposed_element(const HostArray *in, const int64_t *p, unsigned c) {
    return huge_read(&in[0], p, c, true);
}

static const Form huge_offsets = {HUGE_SOURCE("LT_IN_TILED(src, 1, 1)"), .element = huge_element,
                                  .shape = {4, {0, 3, 2, 2}}};
static const Form huge_transposed = {HUGE_SOURCE("LT_IN_TRANSPOSED(src)"),
                                     .element = huge_transposed_element};

static void form_reference(const Plan *plan, const HostArray *inputs, HostArray *expected) {
    const Format *format = &plan->layouts[1].format;
    uint8_t *next = malloc(format_packed_bytes(format));

    expected[1] = (HostArray){*format, next};
    for (uint64_t pixel = 0; pixel < shape_pixels(&format->shape); pixel++) {
        int64_t place[MAX_RANK];
        uint64_t rest = pixel;

        for (unsigned axis = 0; axis < MAX_RANK; rest /= format->shape.extent[axis++])
            place[axis] = (int64_t)(rest % format->shape.extent[axis]);
        for (unsigned c = 0; c < format->channels; c++)
            *next++ = (uint8_t)form->element(inputs, place, c);
    }
}

static void matches_reference(void **state) {
    CLEANUP(workload_free) Workload *workload = NULL;
    unsigned seed = 1, ran = 0;

    form = *state;
    if ((form == &squares || form == &flat_volume) && device_refuses_loops(&device.description))
        skip();
    const unsigned recipes = form->adjust ? 1 : 4;
    assert_ok(workload_parse(
        &(WorkloadText){"form", form->source, "form.cl", form->manifest, "form.json"}, &workload));
    for (unsigned i = 0; i < recipes * trial_rounds(); i++)
        ran += trial_run(
            &(Trial){
                .device = &device,
                .workload = workload,
                .reference = form_reference,
                .format = {TYPE_U8, 3, form->shape.rank ? form->shape : (Shape){2, {0, 7, 1, 1}}},
                .adjust = form->adjust,
                .storage = i % 4 == 3 ? STORAGE_IMAGE : STORAGE_BUFFER,
                .order = (i + 1) % ORDER_COUNT,
                .vector_width = 16U >> i % 5},
            &seed);
    /* An image is changed in place only where it can be read_write. */
    assert_true(ran >= (recipes - workload->arrays[1].in_place) * trial_rounds());
}

#define FORM(name) \
    { #name, matches_reference, NULL, NULL, (void *)&(name) }

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {FORM(blocks),          FORM(in_place),  FORM(far),
                                       FORM(group),           FORM(past_halo), FORM(huge_offsets),
                                       FORM(huge_transposed), FORM(squares),   FORM(flat_volume),
                                       FORM(deep_group)};

    assert_ok(test_device_open(&device));
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    test_device_close(&device);
    return failed;
}

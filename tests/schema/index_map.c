#include "tests/schema/draw.h"

#include <string.h>

#include "tests/support/check.h"

#define PARTS(...) (const IndexPart[]){__VA_ARGS__}, COUNT_OF(((const IndexPart[]){__VA_ARGS__}))
#define X .axis = AXIS_X
#define Y .axis = AXIS_Y
#define C .axis = CHANNEL_AXIS

static const uint64_t picture[N_AXES] = {10, 7, 1, 1, 6};
static const AxisNames xyc[N_AXES] = {
    {.index = "x"}, {.index = "y"}, [CHANNEL_AXIS] = {.index = "c"}};

static IndexMap map_of(const IndexPart *parts, unsigned n_parts) {
    IndexMap map;

    assert_ok(index_map_make(picture, parts, n_parts, &map));
    return map;
}

static void assert_prints(const IndexMap *map, const AxisNames *names, const char *expected) {
    CLEANUP(text_clear) Text text = {0};

    index_map_print(&text, map, names);
    assert_string_equal(text.bytes, expected);
}

/* The compiler's reading of `formula` is the oracle for the offsets, and its text for the print. */
#define ASSERT_MAP(formula, elements, ...) \
    do { \
        IndexMap map = map_of(PARTS(__VA_ARGS__)); \
        for (uint64_t i = 0; i < 420; i++) { \
            uint64_t x = i % 10, y = i / 10 % 7, c = i / 70; \
            assert_int_equal(index_map_offset(&map, (uint64_t[]){x, y, 0, 0, c}), formula); \
        } \
        assert_int_equal(map.size, elements); \
        assert_prints(&map, xyc, #formula); \
    } while (0)

static void orders_and_pitches_are_maps(void **state) {
    (void)state;
    ASSERT_MAP(y * 60 + x * 6 + c, 420, {C}, {X}, {Y});
    ASSERT_MAP(y * 80 + x * 8 + c, 560, {C, .align = 4}, {X}, {Y});
    ASSERT_MAP(y * 10 + x + c * 70, 420, {X}, {Y}, {C});
    ASSERT_MAP(y * 64 + x * 6 + c, 448, {C}, {X, .align = 16}, {Y});
    ASSERT_MAP(y * 80 + x * 6 + c, 560, {C}, {X, .align = 16, .odd = true}, {Y});
    ASSERT_MAP(y * 11 + x + c * 77, 462, {X, .extra = 1}, {Y}, {C});
}

static void blocks_tiles_and_swapped_axes_are_maps(void **state) {
    (void)state;
    ASSERT_MAP(y * 6 + x * 42 + c, 420, {C}, {Y}, {X});
    ASSERT_MAP(y * 40 + x * 4 + (c >> 2) * 280 + (c & 3), 560, {C, .block = 4}, {X}, {Y}, {C});
    ASSERT_MAP(y * 72 + (x / 3) * 18 + (x % 3) + c * 3, 504, {X, .block = 3}, {C}, {X}, {Y});
    ASSERT_MAP((y >> 1) * 144 + (y & 1) * 24 + (x >> 2) * 48 + (x & 3) * 6 + c, 576, {C},
               {X, .block = 4}, {Y, .block = 2}, {X}, {Y});
    ASSERT_MAP(y * 80 + x * 8 + c, 560, {C, .block = 8}, {X}, {Y}, {C});
}

static void a_print_takes_expressions_and_large_arrays(void **state) {
    IndexMap map = map_of(PARTS({C, .block = 4}, {X}, {Y}, {C}));
    const AxisNames names[N_AXES] = {
        {"x + 1", NULL, NULL}, {"y", "g.pitch", NULL}, [CHANNEL_AXIS] = {"c ^ 1", NULL, "n * m"}};

    (void)state;
    assert_prints(&map, names,
                  "y * g.pitch + (x + 1) * 4 + ((c ^ 1) >> 2) * (n * m) + ((c ^ 1) & 3)");
    assert_prints(&map, (AxisNames[N_AXES]){{0}}, "0");
    assert_ok(index_map_make((uint64_t[]){65536, 65536, 1, 1, 1}, PARTS({X}, {Y}), &map));
    assert_prints(&map, xyc, "y * 65536L + x");
}

static void parts_that_make_no_map_are_refused(void **state) {
    const uint64_t huge[N_AXES] = {UINT64_C(1) << 40, UINT64_C(1) << 40, 1, 1, 1};
    IndexMap map;

    (void)state;
    assert_fails(index_map_make(picture, PARTS({C}, {X}), &map), EINVAL, "axis 1");
    assert_fails(index_map_make(picture, PARTS({C}, {X}, {Y}, {X}), &map), EINVAL, "axis 0");
    assert_fails(index_map_make(picture, PARTS({C}, {X, .block = 2}, {Y}), &map), EINVAL, "outer");
    assert_fails(index_map_make(picture, PARTS({X, .block = 2}, {X, .block = 2}), &map), EINVAL,
                 "axis 0");
    assert_fails(index_map_make(picture, PARTS({.axis = N_AXES}), &map), EINVAL, "axis 5");
    assert_fails(index_map_make(huge, PARTS({X}, {Y}), &map), E2BIG, "limit");
}

static void any_map_keeps_elements_apart_and_knows_its_equals(void **state) {
    unsigned equal = 0;

    (void)state;
    for (unsigned round = 0; round < 3000; round++) {
        Format format = {TYPE_U8, 1 + draw(3), {2, {1 + draw(9), 1 + draw(3), 1, 1}}};
        uint64_t width = format.shape.extent[0], height = format.shape.extent[1];
        Layout a = draw_mapped_layout(&format, draw), b = draw_mapped_layout(&format, draw);
        CLEANUP(free) bool *taken = calloc(a.map.size, sizeof *taken);
        bool same = true;

        for (uint64_t i = 0; i < format_packed_bytes(&format); i++) {
            const uint64_t index[] = {i % width, i / width % height, 0, 0, i / width / height};
            uint64_t offset = index_map_offset(&a.map, index);

            assert_true(offset < a.map.size && !taken[offset]);
            taken[offset] = true;
            same &= offset == index_map_offset(&b.map, index);
        }
        assert_int_equal(layout_same_strides(&a, &b), same);
        equal += same;
    }
    assert_true(equal > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_and_pitches_are_maps),
        cmocka_unit_test(blocks_tiles_and_swapped_axes_are_maps),
        cmocka_unit_test(a_print_takes_expressions_and_large_arrays),
        cmocka_unit_test(parts_that_make_no_map_are_refused),
        cmocka_unit_test(any_map_keeps_elements_apart_and_knows_its_equals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

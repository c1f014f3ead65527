#include "tests/schema/draw.h"

#include "tests/support/check.h"

#define FORMAT(type, channels, x, y) \
    ((Format){type, channels, {(y) ? 2 : 1, {x, (y) ? (y) : 1, 1, 1}}})

static Layout lay_out(Format format, ArrayRecipe recipe) {
    Layout layout;

    assert_ok(layout_compute(&format, &recipe, &layout));
    return layout;
}

static void strides_follow_order_and_pitch(void **state) {
    Format picture = FORMAT(TYPE_U8, 3, 1920, 1080);
    Layout padded = lay_out(picture, (ArrayRecipe){.order = ORDER_PADDED});
    Layout planar = lay_out(picture, (ArrayRecipe){.order = ORDER_PLANAR, .align_bytes = 256});
    Layout odd =
        lay_out(FORMAT(TYPE_F32, 2, 2048, 2048),
                (ArrayRecipe){.order = ORDER_PLANAR, .align_bytes = 128, .odd_pitch = true});

    (void)state;
    assert_int_equal(layout_packed(&picture).stride_bytes[1], 5760);
    assert_int_equal(padded.stride_bytes[0], 4);
    assert_int_equal(layout_padding_percent(&padded), 34);
    assert_int_equal(planar.stride_bytes[1], 2048);
    assert_int_equal(planar.channel_stride_bytes, 2048 * 1080);
    assert_int_equal(odd.stride_bytes[1], 8192 + 128);
    assert_int_equal(odd.channel_stride_bytes, (8192 + 128) * 2048 + 128);
}

static void a_tiny_array_is_not_padded_to_many_times_its_size(void **state) {
    Layout layout = lay_out(FORMAT(TYPE_F32, 1, 5, 10), (ArrayRecipe){.align_bytes = 512});

    (void)state;
    assert_int_equal(layout.stride_bytes[1], 24);
}

static void one_channel_is_interleaved_but_echoes_the_order(void **state) {
    Layout layout = lay_out(FORMAT(TYPE_U16, 1, 9, 2), (ArrayRecipe){.order = ORDER_PADDED});
    json_auto_t *json = layout_to_json(&layout, NULL);

    (void)state;
    assert_int_equal(layout.size_bytes, 36);
    assert_int_equal(layout.recipe.order, ORDER_INTERLEAVED);
    assert_string_equal(json_string_value(json_object_get(json, "order")), "padded");
}

static void each_plane_of_a_folded_array_starts_a_row(void **state) {
    ArrayRecipe recipe = {STORAGE_IMAGE, ORDER_PLANAR, .fold_texels = 1024, .packed_texels = true};
    Layout layout = lay_out(FORMAT(TYPE_F32, 2, 1000003, 0), recipe);

    (void)state;
    assert_int_equal(layout.image.components, 4);
    assert_int_equal(layout.image.height_texels, 2 * 245);
    assert_int_equal(layout.channel_stride_bytes, 245 * 1024 * 16);
}

static void a_recipe_with_no_meaning_is_refused(void **state) {
    const struct {
        Format format;
        ArrayRecipe recipe;
        const char *words;
    } cases[] = {
        {FORMAT(TYPE_U8, 3, 8, 8), {.storage = STORAGE_IMAGE}, "padded or planar"},
        {FORMAT(TYPE_U8, 4, 8, 8), {.order = ORDER_PADDED}, "no meaning for 4"},
        {FORMAT(TYPE_F64, 1, 8, 8), {.storage = STORAGE_IMAGE}, "f64"},
        {FORMAT(TYPE_U8, 1, 8, 8), {STORAGE_IMAGE, .align_bytes = 64}, "pitch"},
        {FORMAT(TYPE_U8, 1, 8, 8), {.odd_pitch = true}, "alignBytes"},
        {FORMAT(TYPE_U8, 1, 8, 0), {.storage = STORAGE_IMAGE}, "foldTexels"},
        {FORMAT(TYPE_U8, 1, 8, 8), {STORAGE_IMAGE, .fold_texels = 8}, "foldTexels"},
        {FORMAT(TYPE_U8, 2, 8, 0), {STORAGE_IMAGE_BUFFER, .packed_texels = true}, "planar"},
        {FORMAT(TYPE_U8, 1, 8, 8), {.handoff = HANDOFF_COPY}, "handoff"},
        {FORMAT(TYPE_U8, 1, 8, 8), {STORAGE_IMAGE, .handoff = HANDOFF_VIEW}, "handoff"},
    };
    Layout layout;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(layout_compute(&cases[i].format, &cases[i].recipe, &layout), EINVAL,
                     cases[i].words);
}

static void the_largest_array_does_not_overflow(void **state) {
    Format tall = {TYPE_U8, 1, {2, {1, MAX_ARRAY_BYTES, 1, 1}}};
    ArrayRecipe widest = {STORAGE_IMAGE_FROM_BUFFER, .align_bytes = MAX_ALIGN_BYTES};
    Layout layout;

    (void)state;
    assert_int_equal(lay_out(tall, (ArrayRecipe){.align_bytes = 512}).size_bytes, MAX_ARRAY_BYTES);
    assert_fails(layout_compute(&tall, &widest, &layout), E2BIG, "2^44");
}

static void assert_elements_apart(const Layout *layout) {
    const Format *format = &layout->format;
    unsigned element = type_bytes(format->type);
    CLEANUP(free) bool *taken = calloc(layout->size_bytes / element, sizeof *taken);

    for (uint64_t i = 0; i < shape_pixels(&format->shape) * format->channels; i++) {
        uint64_t offset = i % format->channels * layout->channel_stride_bytes;
        uint64_t rest = i / format->channels;

        for (unsigned axis = 0; axis < MAX_RANK; rest /= format->shape.extent[axis++])
            offset += rest % format->shape.extent[axis] * layout->stride_bytes[axis];
        assert_true(offset % element == 0 && offset + element <= layout->size_bytes);
        assert_false(taken[offset / element]);
        taken[offset / element] = true;
    }
}

static void no_two_elements_share_a_byte(void **state) {
    unsigned laid_out = 0;

    (void)state;
    for (unsigned round = 0; round < 10000; round++) {
        Format format = draw_format();
        ArrayRecipe recipe = draw_array_recipe(&format);
        Layout layout;

        if (layout_compute(&format, &recipe, &layout) < 0)
            continue;
        laid_out++;
        assert_elements_apart(&layout);
        uint64_t pixel = layout.stride_bytes[0], row = pixel * format.shape.extent[0];
        /* The header loads whole pixels as aligned chunks. */
        assert_int_equal(layout.stride_bytes[1] % (pixel & -pixel), 0);
        if (recipe.storage == STORAGE_BUFFER) {
            assert_true(layout.stride_bytes[1] <= row + row / 4);
            continue;
        }
        uint64_t texel = layout.image.components * type_bytes(format.type);
        assert_true(is_power_of_two(layout.image.components) && layout.image.components <= 4);
        assert_int_equal(layout.image.pitch_bytes & (texel - 1), 0);
        assert_true(layout.image.width_texels * texel <= layout.image.pitch_bytes);
        assert_int_equal(layout.image.pitch_bytes * layout.image.height_texels, layout.size_bytes);
    }
    assert_true(laid_out > 3000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strides_follow_order_and_pitch),
        cmocka_unit_test(a_tiny_array_is_not_padded_to_many_times_its_size),
        cmocka_unit_test(one_channel_is_interleaved_but_echoes_the_order),
        cmocka_unit_test(each_plane_of_a_folded_array_starts_a_row),
        cmocka_unit_test(a_recipe_with_no_meaning_is_refused),
        cmocka_unit_test(the_largest_array_does_not_overflow),
        cmocka_unit_test(no_two_elements_share_a_byte),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

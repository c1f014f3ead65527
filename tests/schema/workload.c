/* The source scanner and the manifest reader. */
#include "schema/workload/workload.h"
#include "kernels/embedded.h"
#include "tests/schema/draw.h"

#include "tests/support/check.h"

#define COPY "LT_KERNEL(copy, LT_IN(a), LT_OUT(b), LT_ARG(uint, n)) {}"

static const char rich_source[] =
    "// LT_KERNEL(in_a_comment, LT_OUT(x)) { \\\n"
    "   still the comment }\n"
    "#define MACRO LT_KERNEL(in_a_macro, \\\n"
    "    LT_OUT(x)) {\n"
    "int MY_LT_KERNEL(void) { return '}' + \"\\\"LT_KERNEL(\"[0]; }\n"
    "LT_KERNEL(first, LT_OUT_BLOCK(mid, 2, 2), /* , */ LT_IN_TILED (src, 1, 3),\n"
    "          LT_ARG(float, gain)) { if (1) { /* } */ }\n"
    "}\n"
    "LT_ROW_KERNEL(second, pair(int, 2), LT_IN(mid), LT_INOUT(acc), LT_ARG(float, gain)) {}\n"
    "LT_SUM_KERNEL(third, LT_SUM(total), LT_IN(acc)) {}\n";

static const char rich_manifest[] =
    "{\"version\": 1, \"ranks\": [2, 3], \"scalars\": {\"gain\": 0.5},\n"
    " \"tolerance\": {\"relative\": 0}, \"kernels\": {\"third\": {\"workGroup\": [8, 2]}},\n"
    " \"arrays\": {\"src\": {\"channels\": 2, \"channelsUsed\": 1, \"range\": [-1, 1]},\n"
    "  \"mid\": {\"type\": \"f16\", \"shape\": [\"x*2\", \"y / 2 + 1\", \"...\"],\n"
    "          \"layoutOf\": \"acc\"},\n"
    "  \"acc\": {\"shape\": [\"x-1\", 6], \"samples\": [1, 2.5]}}}";

static int parse(const char *source, const char *manifest, Workload **ret) {
    return workload_parse(&(WorkloadText){"mine", source, "k.cl", manifest, "k.json"}, ret);
}

static void assert_format(const Format *format, const char *expected) {
    Problem problem = {.format = *format};
    char text[PROBLEM_TEXT_SIZE];

    assert_string_equal(problem_format(&problem, text) + 1, expected);
}

static void every_builtin_parses(void **state) {
    CLEANUP(free) char *index = strdup(embedded_kernel_file("patterns/index"));
    char *rest = index;

    (void)state;
    for (char *name; (name = strsep(&rest, "\n")) && *name;) {
        const Workload *workload = workload_builtin(name);

        if (!workload)
            fail_msg("%s", failure());
        assert_ptr_equal(workload, workload_builtin(name));
    }
    assert_null(workload_builtin("index"));
    assert_int_equal(workload_builtin("transfer")->n_kernels, 0);
}

static void only_real_declarations_are_found(void **state) {
    CLEANUP(workload_free) Workload *workload = NULL;

    (void)state;
    assert_ok(parse(rich_source, NULL, &workload));
    assert_int_equal(workload->n_kernels, 3);
    assert_int_equal(workload->n_arrays, 4);
    assert_int_equal(workload->n_scalars, 1);
    const Kernel *first = &workload->kernels[0];
    assert_int_equal(workload_place(workload, first->begin).line, 6);
    assert_memory_equal(workload->source + first->begin, "LT_KERNEL(first", 15);
    assert_memory_equal(workload->source + first->end - 2, "\n}\nLT_ROW", 9);
    assert_int_equal(kernel_domain(first)->block[1], 2);
    assert_int_equal(kernel_tiled(first)->halo[1], 3);
    assert_int_equal(kernel_domain(&workload->kernels[2])->index, 2);

    const WorkloadArray *mid = &workload->arrays[0], *acc = &workload->arrays[2];
    assert_int_equal(workload->first_input, 1);
    assert_true(mid->written && !mid->input && !mid->output);
    assert_true(acc->input && acc->in_place && !acc->output && acc->layout_of == 0);
    assert_true(workload->arrays[3].total && workload->arrays[3].layout_of == 3);
}

static void a_manifest_shapes_the_arrays(void **state) {
    CLEANUP(workload_free) Workload *original = NULL;
    CLEANUP(workload_free) Workload *workload = NULL;
    Format problem = {TYPE_U8, 3, {3, {10, 7, 4, 1}}}, formats[MAX_ARRAYS];

    (void)state;
    assert_ok(parse(rich_source, rich_manifest, &original));
    assert_ok(workload_copy(original, &workload));
    workload_free(TAKE(original));
    assert_ok(workload_formats(workload, &problem, formats));
    assert_format(&formats[0], "f16x3 20x5x4");
    assert_format(&formats[1], "u8x2 10x7x4");
    assert_format(&formats[2], "u8x3 9x6");
    assert_format(&formats[3], "u32x2 1");
    assert_int_equal(workload_traffic_bytes(workload, formats), 2 * 2400 + 280 + 3 * 162 + 8);
    assert_int_equal(workload->arrays[1].layout_of, 1);
    assert_int_equal(workload->arrays[2].layout_of, 0);
    assert_true(workload->arrays[2].samples[1] == 2.5 && workload->scalars[0].values[0] == 0.5);
    assert_true(workload->relative_tolerance == 0 && workload->arrays[1].range[0] == -1);
    assert_int_equal(workload->kernels[2].fixed_work_group[2], 1);

    problem.shape.extent[0] = 1;
    assert_fails(workload_formats(workload, &problem, formats), EINVAL, "array acc: nothing");
    problem.shape.rank = 4;
    assert_fails(workload_formats(workload, &problem, formats), EINVAL,
                 "4D shape; it takes 2D, 3D");
}

static void written_arrays_must_cover_the_domain(void **state) {
    const char *transposes = "LT_KERNEL(k, LT_IN_TRANSPOSED(a), LT_OUT(b)) {}";
    CLEANUP(workload_free) Workload *assumed = NULL;
    CLEANUP(workload_free) Workload *wrong = NULL;
    Format problem = {TYPE_U8, 1, {2, {10, 7, 1, 1}}}, formats[MAX_ARRAYS];

    (void)state;
    assert_ok(parse(transposes, NULL, &assumed));
    assert_ok(workload_formats(assumed, &problem, formats));
    assert_format(&formats[1], "u8x1 7x10");
    assert_ok(parse(transposes, "{}", &wrong));
    assert_fails(workload_formats(wrong, &problem, formats), EINVAL, "array a covers 7x10");
}

static void the_hash_follows_meaning_and_not_line_ends(void **state) {
    static const char *const texts[][2] = {
        {"// caf?\n" COPY "\n", "{\"ranks\":[2]}"},
        {"\ufeff// caf\xe9\r\n" COPY "\r", "\ufeff{\r\n  \"ranks\": [ 2 ]\r\n}\r\n"},
        {"// caf?\n" COPY "\n", "{\"ranks\":[3]}"},
        {"// cafe\n" COPY "\n", "{\"ranks\":[2]}"},
    };
    char first[HASH_TEXT_SIZE];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CLEANUP(workload_free) Workload *workload = NULL;

        assert_ok(parse(texts[i][0], texts[i][1], &workload));
        if (i == 0)
            memcpy(first, workload->hash, sizeof first);
        assert_int_equal(strcmp(first, workload->hash) == 0, i < 2);
    }
}

static void a_bad_source_gives_line_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"\n__kernel void k(__global int *a) {}", "k.cl:2: there is no kernel"},
        {"LT_KERNEL(k,\n__global int *a) {}", "k.cl:2: \"__global int *a\" is not a parameter"},
        {"LT_KERNEL(k, LT_IN(a),\nLT_OUT(a)) {}", "k.cl:2: a is declared twice"},
        {"LT_KERNEL(k, LT_IN(a) LT_OUT(b)) {}", "commas"},
        {"\nLT_KERNEL(k,\nLT_IN(a)) {}", "k.cl:2: kernel k writes nothing"},
        {"LT_KERNEL(k, LT_OUT(a)) {{}", "matching }"},
        {"LT_KERNEL(k, LT_OUT(a) {}", "between ( and )"},
        {"LT_KERNEL(k, LT_OUT(lt_a)) {}", "rename lt_a"},
        {"LT_KERNEL(k, LT_OUT(a -Werror)) {}", "not a name"},
        {"LT_KERNEL(k, LT_OUT(a), LT_ARG(bool, n)) {}", "unknown scalar type \"bool\""},
        {"LT_KERNEL(k, LT_OUT_BLOCK(a, 5, 1)) {}", "from 1 to 4"},
        {"LT_KERNEL(k, LT_OUT(a), LT_IN_TILED(b, RADIUS, 1)) {}", "in digits"},
        {"LT_KERNEL(k, LT_OUT(a), LT_IN_TILED(b, 1, 1), LT_IN_TRANSPOSED(c)) {}", "at most one"},
        {"LT_KERNEL(k, LT_IN(a), LT_SUM(b)) {}", "only for LT_SUM_KERNEL"},
        {"LT_SUM_KERNEL(k, LT_SUM(b)) {}", "an array to run over"},
        {"LT_ROW_KERNEL(k, LT_IN(a), LT_OUT(b)) {}", "type of its state"},
        {COPY "\n" COPY, "k.cl:2: there is already a kernel named copy"},
        {COPY "LT_KERNEL(k, LT_OUT(a), LT_ARG(int, n)) {}", "declared as uint"},
        {COPY "LT_SUM_KERNEL(k, LT_IN(a), LT_SUM(b)) {}", "b is a total"},
    };
    CLEANUP(free) char *huge = calloc(MAX_SOURCE_BYTES + 2, 1);
    Workload *workload;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(cases[i][0], "{}", &workload), ENOEXEC, cases[i][1]);
    assert_fails(parse(memset(huge, ' ', MAX_SOURCE_BYTES + 1), NULL, &workload), E2BIG, "256 KiB");
}

static void a_bad_manifest_gives_line_and_cause(void **state) {
    static const char *const cases[][2] = {
        {"{\n\"ranks\": [2],\n}", "k.json:3: not valid JSON"},
        {"[]", "k.json:1: a manifest is a JSON object"},
        {"{\"description\": \"array\",\n\"array\": {}}", "k.json:2: unknown key \"array\""},
        {"{\n\"version\": 2, \"new\": 1}", "k.json:2: version 2 needs a newer"},
        {"{\"arrays\": {\"a\": {},\n\"c\": {}}}",
         "k.json:2: mine has no array named \"c\"; it has a, b"},
        {"{\"arrays\": {\"a\": {\"type\": \"u8\"},\n\"b\": {\n\"type\": \"i128\"}}}",
         "k.json:3: unknown element"},
        {"{\"arrays\": {\n\"a\": 1,\n\"b\": {\"type\": \"u8\"}}}", "k.json:2: array a must be"},
        {"{\"arrays\": {\"b\": {\n\"layoutOf\": \"c\"}}}", "k.json:2: mine has no array"},
        {"{\"arrays\": {\"b\": {\n\"shape\": [\"x/0\"]}}}", "k.json:2: a shape entry"},
        {"{\"arrays\": {\"b\": {\"shape\": [\"...\", \"x\"]}}}", "a shape entry"},
        {"{\"arrays\": {\"b\": {\"shape\": []}}}", "1 to 4 extents"},
        {"{\"arrays\": {\"a\": {\"range\": [2, 1]}}}", "the lower first"},
        {"{\"arrays\": {\"a\": {\"samples\": [1, \"2\"]}}}", "entry 2"},
        {"{\"arrays\": {\"a\": {\"channels\": 2, \"channelsUsed\": 3}}}", "from 1 to 2"},
        {"{\"scalars\": {\n\"n\": -1}}", "k.json:2: scalar n must be a whole number from 0"},
        {"{\"scalars\": {\"m\": 1}}", "no kernel has an LT_ARG named \"m\""},
        {"{\"tolerance\": {\n\"rel\": 1}}", "k.json:2: unknown tolerance \"rel\""},
        {"{\"kernels\": {\"copy\": {\n\"workGroup\": [0]}}}", "k.json:2: \"workGroup\""},
    };
    Workload *workload;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(parse(COPY, cases[i][0], &workload), ENOEXEC, cases[i][1]);
}

static void damaged_text_is_refused_or_usable(void **state) {
    static const char damage[] = "(){}[]\"'\\/*#,: \n0x";
    Format problem = {TYPE_U8, 3, {2, {10, 7, 1, 1}}}, formats[MAX_ARRAYS];

    (void)state;
    for (unsigned round = 0; round < 5000; round++) {
        CLEANUP(free) char *source = strdup(rich_source);
        CLEANUP(free) char *manifest = strdup(rich_manifest);
        CLEANUP(workload_free) Workload *workload = NULL;
        char *text = round % 2 ? source : manifest;

        for (unsigned length = strlen(text), n = 1 + draw(3); n > 0; n--) {
            unsigned at = draw(length);
            text[at] = damage[draw(sizeof damage)];
        }
        int result = parse(source, manifest, &workload);
        if (result < 0)
            assert_fails(result, ENOEXEC, "k.");
        else if (workload_formats(workload, &problem, formats) == 0)
            assert_true(workload_traffic_bytes(workload, formats) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_builtin_parses),
        cmocka_unit_test(only_real_declarations_are_found),
        cmocka_unit_test(a_manifest_shapes_the_arrays),
        cmocka_unit_test(written_arrays_must_cover_the_domain),
        cmocka_unit_test(the_hash_follows_meaning_and_not_line_ends),
        cmocka_unit_test(a_bad_source_gives_line_and_cause),
        cmocka_unit_test(a_bad_manifest_gives_line_and_cause),
        cmocka_unit_test(damaged_text_is_refused_or_usable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

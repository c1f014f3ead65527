/* What is refused or warned about in a kernel's body, and what must not be. */
#include "schema/workload/workload.h"

#include "tests/support/check.h"

#define PIXEL(body) "LT_KERNEL(k, LT_IN(a), LT_OUT(b)) {\n" body "\n}"
#define IN_PLACE(body) "LT_KERNEL(k, LT_INOUT(a), LT_ARG(int, n)) {\n" body "\n}"
#define SUM(body) "LT_SUM_KERNEL(k, LT_IN(a), LT_SUM(t)) {\n" body "\n}"
#define GROUP(body) "LT_GROUP_KERNEL(k, LT_IN(a), LT_OUT(b)) {\n" body "\n}"
#define FIXED "{\"kernels\": {\"k\": {\"workGroup\": [8, 8]}}}"

static const Format picture = {TYPE_U16, 3, {2, {300, 300, 1, 1}}};

static Workload *parse(const char *source, const char *manifest) {
    Workload *workload = NULL;

    assert_ok(workload_parse(&(WorkloadText){"mine", source, "k.cl", manifest, NULL}, &workload));
    return workload;
}

/* NULL words stand for no warning. */
static void assert_warns(const char *source, const char *manifest, const Format *format,
                         const char *words) {
    CLEANUP(workload_free) Workload *workload = parse(source, manifest);
    char note[NOTE_SIZE] = "";

    assert_ok(workload_check_kernels(workload, format));
    workload_add_warnings(workload, format, note, sizeof note);
    size_t length = strlen(note);
    workload_add_warnings(workload, format, note, sizeof note);
    if (strlen(note) != length || (words ? !strstr(note, words) : length > 0))
        fail_msg("%s\ngives \"%s\"", source, note);
}

static void what_depends_on_the_layout_is_refused(void **state) {
    static const char *const cases[][3] = {
        {PIXEL("lt_write(b, 0, get_global_id(0));"), "k.cl:2: get_global_id in kernel k", "lt_x"},
        {PIXEL("int y = get_global_id (1);\nlt_write(b, 0, y);"), "k.cl:2: ", "lt_y"},
        {PIXEL("lt_write(b, 0, get_glo\\\nbal_id(0));"), "k.cl:2: get_global_id", "lt_x"},
        {PIXEL("lt_write(b, 0, get_global_size(0));"), "get_global_size", "lt_width"},
        {PIXEL("lt_write(b, 0, get_group_id(0));"), "get_group_id", "lt_x"},
        {PIXEL("lt_write(b, 0, get_local_id(0));"), "get_local_id", "LT_GROUP_KERNEL"},
        {PIXEL("\nbarrier(CLK_LOCAL_MEM_FENCE);"), "k.cl:3: barrier", "LT_GROUP_KERNEL"},
        {PIXEL("lt_write(b, 0, sub_group_reduce_add(1));"), "sub_group_reduce_add", "LT_GROUP"},
        {SUM("lt_add(t, 0, get_local_size(0));"), "get_local_size", "LT_GROUP_KERNEL"},
        {GROUP("lt_write(b, 0, get_global_id(0));"), "get_global_id", "workGroup"},
        {"int x(void) { return get_global_id(0); }\nint y(void) { return x(); }\n" PIXEL(
             "lt_write(b, 0, y());"),
         "k.cl:1: get_global_id in kernel k", "lt_x"},
        {"#define ID(kind) get_##kind##_id(0)\n" PIXEL("lt_write(b, 0, ID(global));"),
         "get_global_id", "lt_x"},
        {"#define ON 1\n" PIXEL("#if ON && !defined(OFF)\nbarrier(0);\n#endif"), "k.cl:4: ", "LT_"},
        {IN_PLACE("lt_write(a, 0, lt_read_near(a, 0, -1, 0));"), "k.cl:2: ", "LT_OUT"},
        {IN_PLACE("lt_write(a, 0, lt_read_near(a, 0, 0, n));"), "LT_INOUT array a", "LT_OUT"},
        {IN_PLACE("lt_write(a, 0, lt_read_at(a, 0, lt_y, lt_x));"), "neighbour", "LT_OUT"},
        {IN_PLACE("for (int i = 0; i < 2; i++) lt_write(a, 0, lt_read_near(a, 0, i));"),
         "neighbour", "LT_OUT"},
        {"LT_ROW_KERNEL(k, int, LT_INOUT(a)) { lt_write(a, 0, lt_read_near(a, 0, -1)); }",
         "neighbour", "lt_state"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(workload_free) Workload *workload = parse(cases[i][0], NULL);

        if (workload_check_kernels(workload, &picture) == 0)
            fail_msg("accepted: %s", cases[i][0]);
        assert_fails(workload_check_kernels(workload, &picture), ENOEXEC, cases[i][1]);
        assert_fails(workload_check_kernels(workload, &picture), ENOEXEC, cases[i][2]);
    }
}

static void what_was_right_stays_accepted(void **state) {
    static const char *const cases[][2] = {
        {PIXEL("// barrier(0)\nlt_write(b, 0, \"get_local_id(0)\"[0]);")},
        {PIXEL("#if 0\nbarrier(0);\n#endif")},
        {PIXEL("#ifdef DEBUG\nlt_write(b, 0, get_global_id(0));\n#endif")},
        {PIXEL("if (0) { barrier(0); }")},
        {PIXEL("const int unused = get_global_id(0);")},
        {PIXEL("printf(\"%d\", (int)get_global_id(0));")},
        {PIXEL("int barrier = 1; lt_write(b, 0, barrier);")},
        {PIXEL("lt_write(b, 0, get_global_id(2));")},
        {PIXEL("lt_write(b, 0, get_global_id(0) + get_local_id(1));"), FIXED},
        {GROUP("barrier(CLK_LOCAL_MEM_FENCE); lt_write(b, 0, get_local_id(0));")},
        {"int unreached(void) { return get_global_id(0); }\n" PIXEL("")},
        {"__kernel void other(__global int *p) { p[get_global_id(0)] = 0; }\n" PIXEL("")},
        {"#define get_global_id(axis) ((axis) ? lt_y : lt_x)\n" PIXEL(
            "lt_write(b, 0, get_global_id(0));")},
        {IN_PLACE("lt_write(a, 0, lt_read_near(a, 1, 0, 1 - 1));")},
        {IN_PLACE("const int x = lt_x; lt_write(a, 0, lt_read_at(a, 0, x, lt_y));")},
        {IN_PLACE("lt_write(a, 0, lt_read_near(a, 0, 0, 0, 1));")},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_warns(cases[i][0], cases[i][1], &picture, NULL);
}

static void a_call_that_the_driver_may_leave_out_is_a_warning(void **state) {
    (void)state;
    assert_warns(PIXEL("#ifdef cl_khr_subgroups\nsub_group_barrier(0);\n#endif"), NULL, &picture,
                 "sub_group_barrier in kernel k may depend on the layout");
}

static void totals_that_lose_something_draw_a_warning(void **state) {
    const Format small = {TYPE_U8, 3, {2, {300, 300, 1, 1}}};
    const Format real = {TYPE_F32, 3, {2, {300, 300, 1, 1}}};
    const char *plain = SUM("lt_add(t, 0, lt_read(a, 0));");

    (void)state;
    assert_warns(plain, NULL, &picture, "the u32 total t can wrap");
    assert_warns(plain, "{\"arrays\": {\"t\": {\"type\": \"f64\"}}}", &picture, NULL);
    assert_warns(plain, NULL, &small, NULL);
    assert_warns(plain, NULL, &real, NULL);
    assert_warns(SUM("uint v = lt_read(a, 0); lt_add(t, 0, v * v);"), NULL, &small, "can wrap");
    assert_warns(SUM("lt_add(t, 0, lt_read(a, 0) > 9);"), NULL, &picture, NULL);

    assert_warns(SUM("lt_add(t, 0, lt_read(a, 0) * 0.5f);"), NULL, &small, "adds a float");
    assert_warns(SUM("float v = lt_read(a, 0); lt_add(t, 0, v);"), NULL, &small, "adds a float");
    assert_warns(plain, "{\"arrays\": {\"t\": {\"type\": \"u32\"}}}", &real, "adds a float");
    assert_warns(SUM("lt_add(t, 0, (uint)(lt_read(a, 0) * 0.5f));"), NULL, &small, NULL);

    assert_warns(SUM("lt_add(t, 3, 1);"), NULL, &small, "channel 3 of the total t");
    assert_warns(SUM("for (int c = 0; c < 4; c++) lt_add(t, c, 1);"), NULL, &small, "channel 3");
    assert_warns(SUM("LT_EACH_CHANNEL (a, c) lt_add(t, c, 1);"),
                 "{\"arrays\": {\"t\": {\"channels\": 1}}}", &small, "channel 2");
    assert_warns(SUM("LT_EACH_CHANNEL (a, c) lt_add(t, c, 1);"), NULL, &small, NULL);
}

static void values_steer_only_through_addresses_and_loops(void **state) {
    static const struct {
        const char *source;
        bool steers;
    } cases[] = {
        {PIXEL("lt_write(b, 0, lt_read(a, 0) * 2);"), false},
        {PIXEL("for (int i = 0; i < 3; i++) lt_write(b, i, lt_read_near(a, i, 1));"), false},
        {PIXEL("lt_write(b, 0, lt_read_at(a, 0, lt_read(a, 1)));"), false},
        {PIXEL("int t[4] = {0}, i = lt_read(a, 0); lt_write(b, 0, t[i]);"), true},
        {PIXEL("int n = lt_read(a, 0); for (int i = 0; i < n; i++) lt_write(b, 0, i);"), true},
        {"constant int t[2] = {0};\nint f(int i) { return t[i]; }\n" PIXEL(
             "lt_write(b, 0, f(lt_read(a, 0)));"),
         true},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(workload_free) Workload *workload = parse(cases[i].source, NULL);

        if (workload->values_may_steer != cases[i].steers)
            fail_msg("%s", cases[i].source);
        assert_int_equal(workload->kernels[0].reads_at, !!strstr(cases[i].source, "lt_read_at"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_depends_on_the_layout_is_refused),
        cmocka_unit_test(what_was_right_stays_accepted),
        cmocka_unit_test(a_call_that_the_driver_may_leave_out_is_a_warning),
        cmocka_unit_test(totals_that_lose_something_draw_a_warning),
        cmocka_unit_test(values_steer_only_through_addresses_and_loops),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

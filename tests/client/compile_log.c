#include "client/library/opencl/compile_log.h"

#include "tests/support/check.h"

static const char source[] = "\n#line 1 \"layouttune.cl\"\nheader\n"
                             "#line 7 \"a.cl\"\nseven\neight\n} src_lt0;\n";

static void assert_condensed(const char *log, const char *expected) {
    CLEANUP(free) char *text = compile_log_condense(log, source);

    assert_string_equal(text, expected);
}

static void pocl_gives_one_line_for_each_slip(void **state) {
    (void)state;
    assert_condensed(
        "warning: a.cl:1:5: unused variable 'n'\n"
        "error: a.cl:2:13 <Spelling=<scratch space>:185:1>: use of undeclared identifier "
        "'scr_lt0_read_near'; did you mean 'src_lt0_read_near'?\n"
        "error: a.cl:2:13 <Spelling=layouttune.cl:590:13>: use of undeclared identifier 'lt_raw'\n"
        "error: a.cl:3:3 <Spelling=a.cl:4:24>: use of undeclared identifier 'gian'\n"
        "error: a.cl:5:3 <Spelling=a.cl:1:11>: expected expression\n"
        "Device basic failed to build the program\n",
        "a.cl:2:13: error: scr is not one of the kernel's arrays\n"
        "a.cl:4:24: error: use of undeclared identifier 'gian'\n"
        "a.cl:5:3: error: expected expression");
}

static void clang_loses_the_generators_names(void **state) {
    (void)state;
    assert_condensed("a.cl:3:3: error: use of undeclared identifier 'src_lt0_write'\n"
                     "layouttune.cl:945:31: note: expanded from macro 'lt_write'\n"
                     "a.cl:3:22: error: expected ';' after expression\n",
                     "a.cl:3:3: error: src is not LT_OUT or LT_INOUT\n"
                     "a.cl:3:22: error: expected ';' after expression");
}

static void nvidia_gets_the_users_lines(void **state) {
    (void)state;
    assert_condensed("<kernel>:6:20: error: use of undeclared identifier 'typo'\n"
                     "<kernel>:3:1: error: in the header\n"
                     "<kernel>:1:1: error: before any mark\n",
                     "a.cl:8:20: error: use of undeclared identifier 'typo'\n"
                     "layouttune.cl:1:1: error: in the header\n"
                     "<kernel>:1:1: error: before any mark");
}

static void nvidias_warning_of_a_missing_accessor_is_the_error(void **state) {
    (void)state;
    assert_condensed("<kernel>:6:1: warning: implicit declaration of function 'src_lt0_add_at' is "
                     "invalid in OpenCL\n"
                     "ptxas fatal   : Unresolved extern function 'src_lt0_add_at'\n",
                     "a.cl:8:1: error: src is not LT_ACCUMULATOR");
}

static void a_log_without_places_stays_whole(void **state) {
    const char *log = "a.cl:2:1: warning: implicit declaration of 'f'\n"
                      "error: linking: f is undefined\n";

    (void)state;
    assert_condensed(log, log);
    assert_condensed("", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pocl_gives_one_line_for_each_slip),
        cmocka_unit_test(clang_loses_the_generators_names),
        cmocka_unit_test(nvidia_gets_the_users_lines),
        cmocka_unit_test(nvidias_warning_of_a_missing_accessor_is_the_error),
        cmocka_unit_test(a_log_without_places_stays_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

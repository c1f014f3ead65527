/* #include, -I and -D, on files in a folder of the test's own. */
#include "schema/workload/workload.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/check.h"

#define KERNEL "LT_KERNEL(k, LT_OUT(b)) { lt_write(b, 0, TAPS); }\n"
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static char folder[] = "/tmp/lt-include-XXXXXX";

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "we");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static int read_file(const char *path, const char *const *options, Workload **ret) {
    return workload_read(&(WorkloadText){.name = "mine", .source_file = path}, options, ret);
}

/* The daemon gets only the text, and must come to the same hash. */
static uint64_t hash_of(const char *path, const char *const *options) {
    CLEANUP(workload_free) Workload *workload = NULL;
    CLEANUP(workload_free) Workload *received = NULL;
    WorkloadText text;

    assert_ok(read_file(path, options, &workload));
    json_auto_t *json = workload_to_json(workload);
    assert_ok(workload_text_from_json(json, &text));
    assert_ok(workload_parse(&text, &received));
    assert_string_equal(received->hash, workload->hash);
    return strtoull(workload->hash, NULL, 16);
}

static void assert_holds(const char *path, const char *const *options, const char *words) {
    CLEANUP(workload_free) Workload *workload = NULL;

    assert_ok(read_file(path, options, &workload));
    if (!strstr(workload->source, words))
        fail_msg("no \"%s\" in:\n%s", words, workload->source);
}

static void a_source_with_no_include_keeps_its_hash(void **state) {
    const char *source = "#include <layouttune.cl>\n// #include \"gone.h\"\n"
                         "#if 0\n#include \"gone.h\"\n#endif\n" KERNEL;
    CLEANUP(workload_free) Workload *parsed = NULL;

    (void)state;
    put("k.cl", source);
    assert_ok(workload_parse(&(WorkloadText){.name = "mine", .source = source}, &parsed));
    assert_int_equal(hash_of("k.cl", OPTIONS("-I", "one")), strtoull(parsed->hash, NULL, 16));
}

static void files_are_found_beside_their_includer_and_then_in_order(void **state) {
    (void)state;
    put("one/k.cl", "#include \"taps.h\"\n" KERNEL);
    put("two words/taps.h", "#include \"inner.h\"");
    put("two words/inner.h", "#define TAPS 2");
    put("one/inner.h", "#define TAPS 1");
    put("taps.h", "#define TAPS 3");
    assert_holds("one/k.cl", OPTIONS("-Itwo words", "-I", "."), "TAPS 2");
    assert_holds("one/k.cl", OPTIONS("-I.", "-I", "two words"), "TAPS 3");
    put("one/taps.h", "#define TAPS 4");
    assert_holds("one/k.cl", OPTIONS("-I."), "TAPS 4");
    put("one/k.cl", "#include <taps.h>\n" KERNEL);
    assert_holds("one/k.cl", OPTIONS("-I."), "TAPS 3");
    put("one/k.cl", "#ifdef WHICH\n#  include WHICH\n#else\n#include \"gone.h\"\n#endif\n" KERNEL);
    assert_holds("one/k.cl", OPTIONS("-DWHICH=\"inner.h\""), "TAPS 1");
}

static void the_hash_follows_contents_and_not_places(void **state) {
    char source[256];

    (void)state;
    put("k.cl", "#include \"taps.h\"\n" KERNEL);
    put("one/other.cl", "\ufeff#include \"taps.h\"\r\n" KERNEL);
    put("taps.h", "#define TAPS 3 // \xb5\n");
    put("one/taps.h", "\ufeff#define TAPS 3 // \xb5\r\n");
    uint64_t first = hash_of("k.cl", NULL);
    assert_int_equal(first, hash_of("one/other.cl", NULL));
    assert_int_equal(hash_of("k.cl", OPTIONS("-DA", "-DB=1", "-DB=2")),
                     hash_of("k.cl", OPTIONS("-D", "B=2", "-D", "A=1")));
    assert_int_not_equal(hash_of("k.cl", OPTIONS("-DB=1")), hash_of("k.cl", OPTIONS("-DB=2")));

    snprintf(source, sizeof source, "#include \"%s/taps.h\"\n" KERNEL, folder);
    put("absolute.cl", source);
    uint64_t absolute = hash_of("absolute.cl", NULL);
    put("taps.h", "#define TAPS 5\n");
    assert_int_not_equal(first, hash_of("k.cl", NULL));
    assert_int_not_equal(absolute, hash_of("absolute.cl", NULL));
}

static void guarded_files_may_include_each_other(void **state) {
    CLEANUP(workload_free) Workload *workload = NULL;

    (void)state;
    put("a.h", "#pragma once\n#include \"b.h\"\n" KERNEL);
    put("b.h", "#ifndef B_H\n#define B_H\n#include \"./a.h\"\n#include \"b.h\"\n#endif\n");
    put("k.cl", "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n");
    assert_ok(read_file("k.cl", NULL, &workload));
    assert_int_equal(workload->n_kernels, 1);
}

static void errors_name_the_users_file_and_line(void **state) {
    static const char *const cases[][2] = {
        {"\n#include \"gone.h\"\n" KERNEL, "k.cl:2: included file \"gone.h\" not found"},
        {"#include \"loop.h\"\n" KERNEL, "loop.h:1: \"loop.h\" is included without end"},
        {"#include \"bad.h\"\n", "bad.h:3: kernel k writes nothing"},
        {"#include \"taps.h\"\n\nLT_KERNEL(k, LT_IN(a)) {}", "k.cl:3: kernel k writes nothing"},
    };
    Workload *workload;

    (void)state;
    put("taps.h", "\n\n\n\n");
    put("loop.h", "#include \"loop.h\"\n");
    put("bad.h", "\n\nLT_KERNEL(k, LT_IN(a)) {}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put("k.cl", cases[i][0]);
        assert_fails(read_file("k.cl", OPTIONS("-DA"), &workload), ENOEXEC, cases[i][1]);
    }
    assert_fails(read_file("gone.cl", NULL, &workload), ENOENT, "cannot read gone.cl");
}

static void a_bad_option_is_named(void **state) {
    static const char *const cases[][2] = {
        {"-O2", "neither -I"},        {"-I", "neither -I"},          {"-D2X=1", "C identifier"},
        {"-D=1", "C identifier"},     {"-DA=1\n#error", "one line"}, {"-DA=1\\", "backslash"},
        {"-DA=/* open", "a comment"},
    };
    Workload *workload;

    (void)state;
    put("k.cl", KERNEL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(read_file("k.cl", OPTIONS(cases[i][0]), &workload), EINVAL, cases[i][1]);
}

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || mkdir("one", 0700) || mkdir("two words", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_with_no_include_keeps_its_hash),
        cmocka_unit_test(files_are_found_beside_their_includer_and_then_in_order),
        cmocka_unit_test(the_hash_follows_contents_and_not_places),
        cmocka_unit_test(guarded_files_may_include_each_other),
        cmocka_unit_test(errors_name_the_users_file_and_line),
        cmocka_unit_test(a_bad_option_is_named),
    };

    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}

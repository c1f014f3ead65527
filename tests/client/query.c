/* The library against a daemon that is absent, silent, wrong or unwilling. The real one is in
 * tests/e2e. */
#include "client/library/query/query.h"
#include "schema/protocol/wire.h"
#include "tests/schema/listener.h"
#include "tests/support/device.h"

#include <pthread.h>

#include "tests/support/check.h"

#define OWN_SOURCE "LT_KERNEL(secret, LT_IN(a), LT_OUT(b)) {}"
#define PLANAR "{\"storage\":\"buffer\",\"order\":\"planar\",\"alignBytes\":64}"
#define RECIPE(group) \
    "{\"arrays\":[" PLANAR "," PLANAR "],\"kernels\":[{\"vectorWidth\":8,\"workGroup\":[" group \
    "]}]}"
#define MEASURED(group) \
    "{\"parameters\":{\"source\":\"measured\",\"buildOptions\":\"-DFOREIGN\",\"later\":1," \
    "\"timing\":{\"timeNs\":5,\"plainNs\":9,\"conversionNs\":7,\"breakEvenPasses\":2}," \
    "\"recipe\":" RECIPE(group) "}}"

static Listener listener;
static pthread_t daemon_thread;
static const char *reply; /* to every call; NULL for none */
static char heard[1 << 14];
static cl_device_id device;
static ltune_problem *problem;
static ltune_answer *answer;

static void *serve(void *unused) {
    for (int fd; (fd = accept(listener.fd, NULL, NULL)) >= 0;) {
        FILE *calls = fdopen(fd, "r");
        CLEANUP(free) char *call = NULL;

        for (size_t size = 0; getdelim(&call, &size, 0, calls) > 0;) {
            strncat(heard, call, sizeof heard - strlen(heard) - 1);
            if (reply)
                send(fd, reply, strlen(reply) + 1, MSG_NOSIGNAL);
        }
        fclose(calls);
    }
    return unused;
}

static void ask_about(const char *pattern, unsigned channels) {
    ltune_problem_free(problem);
    assert_ok(ltune_problem_new(pattern, LTUNE_U8, channels, 2, (uint64_t[]){1000, 10}, &problem));
}

static int start(void **state) {
    device = ((TestDevice *)*state)->id;
    reply = NULL;
    heard[0] = 0;
    ask_about("map", 3);
    if (listener_open(&listener) < 0)
        return -1;
    setenv(SOCKET_VARIABLE, listener.address.sun_path, 1);
    unsetenv("LAYOUTTUNE_RECIPE");
    return pthread_create(&daemon_thread, NULL, serve, NULL);
}

static int stop(void **state) {
    (void)state;
    ltune_problem_free(TAKE(problem));
    ltune_answer_free(TAKE(answer));
    shutdown(listener.fd, SHUT_RDWR);
    pthread_join(daemon_thread, NULL);
    return listener_close(&listener);
}

static void remove_daemon(void) {
    char path[64];

    snprintf(path, sizeof path, "%s/absent", listener.folder);
    setenv(SOCKET_VARIABLE, path, 1);
}

/* A loaded machine can keep the test's daemon past the deadline, which is not what is tested. */
static void ask(int (*call)(const ltune_problem *, cl_device_id, ltune_answer **)) {
    for (unsigned tries = 0; tries < 100; tries++) {
        ltune_answer_free(TAKE(answer));
        assert_ok(call(problem, device, &answer));
        if (!reply || !strstr(ltune_answer_note(answer), "in time"))
            return;
    }
}

static void assert_default(const char *words) {
    assert_int_equal(ltune_answer_source(answer), LTUNE_DEFAULT);
    assert_int_equal(ltune_answer_time_ns(answer), 0);
    if (!strstr(ltune_answer_note(answer), words))
        fail_msg("\"%s\" does not say \"%s\"", ltune_answer_note(answer), words);
}

static void no_daemon_gives_a_labelled_default(void **state) {
    (void)state;
    remove_daemon();
    ask(ltune_query);
    assert_default("start layouttuned");
    const ltune_layout *layout = ltune_answer_layout(answer, NULL);
    assert_int_equal(ltune_layout_storage(layout), LTUNE_BUFFER);
    assert_int_equal(ltune_layout_stride_bytes(layout, 1), 3008);
    assert_int_equal(ltune_layout_extent(layout, 9), 1);
    assert_string_equal(ltune_answer_array_name(answer, 1), "dst");
    assert_null(ltune_answer_array_name(answer, 2));
    assert_null(ltune_answer_layout(answer, "other"));

    ask_about("never_heard_of", 1);
    assert_ok(ltune_problem_set_orders(problem, LTUNE_PLANAR));
    ask(ltune_submit);
    assert_default("not submitted");
    assert_false(answer_has_source(answer));
    assert_int_equal(ltune_layout_order(ltune_answer_layout(answer, NULL)), LTUNE_PLANAR);
    assert_fails(ltune_tune(problem, device, &answer), ECONNREFUSED, "absent");
}

static void a_silent_daemon_gives_the_default(void **state) {
    (void)state;
    ask(ltune_query);
    assert_default("did not reply in time");
}

static void only_recipe_and_timing_are_taken_from_a_reply(void **state) {
    reply = MEASURED("16,2");
    ask(ltune_query);
    assert_int_equal(ltune_answer_source(answer), LTUNE_MEASURED);
    assert_int_equal(ltune_answer_vector_width(answer), 8);
    assert_int_equal(ltune_answer_work_group(answer, 1), 2);
    assert_int_equal(ltune_answer_plain_ns(answer), 9);
    assert_int_equal(ltune_answer_break_even_passes(answer), 2);
    assert_int_equal(ltune_layout_channel_stride_bytes(ltune_answer_layout(answer, "dst")), 10240);
    assert_non_null(strstr(ltune_answer_build_options(answer), "-DLT_WIDTH=8"));
    assert_null(strstr(ltune_answer_build_options(answer), "FOREIGN"));
    assert_non_null(strstr(heard, ((TestDevice *)*state)->description.driver));
    assert_non_null(strstr(heard, workload_builtin("map")->hash));
}

static void a_reply_that_does_not_hold_gives_the_default(void **state) {
    static const char *const cases[][2] = {
        {MEASURED("65536,2"), "work-group limit"},
        {MEASURED("16,2"), "planar is not accepted"},
        {"{\"parameters\":{\"source\":\"measured\"}}", "is missing"},
        {"{\"error\":\"io.layouttune.Tuner.Failed\",\"parameters\":{\"message\":\"ill\"}}", "ill"},
        {"garbage", "Varlink"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        reply = cases[i][0];
        ask(ltune_query);
        assert_default(cases[i][1]);
        assert_ok(ltune_problem_set_orders(problem, LTUNE_INTERLEAVED));
    }
}

static void source_goes_only_where_the_caller_may_tune(void **state) {
    (void)state;
    ask_about("mine", 1);
    assert_ok(ltune_problem_set_source(problem, OWN_SOURCE, NULL));
    reply = "{\"parameters\":{\"source\":\"default\",\"mayTune\":false}}";
    ask(ltune_submit);
    assert_default("you may not tune");
    assert_fails(ltune_tune(problem, device, &answer), EPERM, "group layouttune");
    assert_non_null(strstr(heard, "sourceHash"));
    assert_null(strstr(heard, "secret"));

    reply = "{\"parameters\":{\"source\":\"default\",\"mayTune\":true}}";
    ask(ltune_submit);
    assert_default("submitted for tuning");
    assert_non_null(strstr(heard, "secret"));
    assert_non_null(strstr(heard, "\"background\":true"));
}

static void a_pinned_recipe_replaces_asking(void **state) {
    (void)state;
    assert_ok(ltune_problem_add_stage(problem, "reduce", NULL, NULL));
    setenv("LAYOUTTUNE_RECIPE", RECIPE("4,4"), 1);
    ask(ltune_tune);
    assert_default("pinned");
    assert_int_equal(ltune_answer_work_group(answer, 0), 4);
    const ltune_layout *second = ltune_answer_layout(ltune_answer_stage(answer, 1), NULL);
    assert_int_equal(ltune_layout_channel_stride_bytes(second), 10240);
    assert_null(ltune_answer_stage(answer, 2));
    assert_string_equal(heard, "");

    setenv("LAYOUTTUNE_RECIPE", "planar", 1);
    assert_fails(ltune_query(problem, device, &answer), EINVAL, "LAYOUTTUNE_RECIPE");
}

static void a_wrong_call_names_its_fault_and_changes_nothing(void **state) {
    const uint64_t shape[] = {4, 0};

    (void)state;
    assert_fails(ltune_problem_new("a b", LTUNE_U8, 1, 1, shape, &problem), EINVAL, "\"a b\"");
    assert_fails(ltune_problem_new(NULL, LTUNE_U8, 1, 1, shape, &problem), EINVAL, "pattern");
    assert_fails(ltune_problem_new("map", 99, 1, 1, shape, &problem), EINVAL, "element type");
    assert_fails(ltune_problem_new("map", LTUNE_U8, 33, 1, shape, &problem), E2BIG, "32");
    assert_fails(ltune_problem_new("map", LTUNE_U8, 1, 2, shape, &problem), EINVAL, "at least 1");
    assert_fails(ltune_problem_set_source(problem, OWN_SOURCE, NULL), EINVAL, "built-in");
    assert_fails(ltune_problem_add_stage(problem, "mine", OWN_SOURCE, "{"), ENOEXEC, "mine.json:1");
    assert_fails(ltune_problem_set_storages(problem, 0), EINVAL, "storages");
    assert_fails(ltune_problem_set_vector_widths(problem, 32), EINVAL, "16");
    assert_fails(ltune_problem_set_weight(problem, 1, 1), EINVAL, "no stage 1");
    assert_fails(ltune_query(problem, NULL, &answer), EINVAL, "device");
    assert_ok(ltune_answer_new(problem, device, NULL, &answer));
    assert_int_equal(ltune_layout_size_bytes(ltune_answer_layout(answer, NULL)), 30000);
}

/* Returns NULL if every answer was right and every error this thread's own. */
static void *ask_often(void *name) {
    for (unsigned i = 0; i < 200; i++) {
        CLEANUP(ltune_answer_free) ltune_answer *own = NULL;

        if (ltune_query(problem, device, &own) < 0 || !ltune_answer_layout(own, "mid") ||
            ltune_answer_layout(own, name) || !strstr(ltune_error(), name))
            return name;
    }
    return NULL;
}

static void threads_share_a_problem_but_not_an_error(void **state) {
    static char names[][8] = {"north", "east", "south", "west"};
    pthread_t threads[COUNT_OF(names)];

    (void)state;
    reply = "{\"parameters\":{\"source\":\"default\"}}";
    ask_about("chain", 1);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_often, names[i]), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *wrong;

        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

static void *offset_malloc(size_t size) {
    char *block = malloc(sizeof(max_align_t) + size);

    return block ? block + sizeof(max_align_t) : NULL;
}

static void offset_free(void *pointer) {
    free((char *)pointer - sizeof(max_align_t));
}

static void an_application_may_give_jansson_its_own_allocator(void **state) {
    (void)state;
    json_set_alloc_funcs(offset_malloc, offset_free);
    reply = MEASURED("8");
    ask(ltune_query);
    assert_int_equal(ltune_answer_source(answer), LTUNE_MEASURED);
    reply = "{\"error\":\"other.Odd\",\"parameters\":{\"why\":1}}";
    ask(ltune_submit);
    assert_default("{\"why\":1}");
    ltune_answer_free(TAKE(answer));
    json_set_alloc_funcs(malloc, free);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(no_daemon_gives_a_labelled_default),
        WITH_DAEMON(a_silent_daemon_gives_the_default),
        WITH_DAEMON(only_recipe_and_timing_are_taken_from_a_reply),
        WITH_DAEMON(a_reply_that_does_not_hold_gives_the_default),
        WITH_DAEMON(source_goes_only_where_the_caller_may_tune),
        WITH_DAEMON(a_pinned_recipe_replaces_asking),
        WITH_DAEMON(a_wrong_call_names_its_fault_and_changes_nothing),
        WITH_DAEMON(threads_share_a_problem_but_not_an_error),
        WITH_DAEMON(an_application_may_give_jansson_its_own_allocator),
    };

    return cmocka_run_group_tests(tests, test_device_setup, test_device_teardown);
}

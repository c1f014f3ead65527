#include "tests/store/crafted.h"
#include "schema/plan/plan.h"

#include <ftw.h>

Store *store;
Device device;
char folder[32], path[64];
static json_t *kept;

int crafted_setup(void **state) {
    (void)state;
    device = (Device){
        .model = "00000000000000aa",
        .driver = "00000000000000d1",
        .name = "Crafted",
        .limits = {.memory_bytes = 1ULL << 34,
                   .max_allocation_bytes = 1ULL << 32,
                   .local_memory_bytes = 32768,
                   .max_work_group_items = 256,
                   .max_work_group = {256, 256, 64},
                   .image_width_texels = 2048,
                   .image_height_texels = 2048,
                   .image_formats = 0x1ff},
    };
    kept = json_array();
    snprintf(folder, sizeof folder, "/tmp/lt-store-XXXXXX");
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/a 100%% odd?name#.db", folder);
    return store_open(path, CHECK_ALWAYS, &store);
}

static int remove_entry(const char *name, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(name);
}

int crafted_teardown(void **state) {
    (void)state;
    store_close(TAKE(store));
    json_decref(TAKE(kept));
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void reopen(void) {
    store_close(TAKE(store));
    assert_ok(store_open(path, CHECK_ALWAYS, &store));
}

json_t *keep(json_t *json) {
    json_array_append_new(kept, json);
    return json;
}

json_t *parse(const char *format, ...) {
    char text[4096];
    json_error_t error;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *json = json_loads(text, JSON_DECODE_ANY, &error);
    if (!json)
        fail_msg("%s: %s", text, error.text);
    return keep(json);
}

json_t *at(const json_t *json, const char *where) {
    size_t length = strcspn(where, ".");
    json_t *next = json_is_array(json) ? json_array_get(json, strtoul(where, NULL, 10))
                                       : json_object_getn(json, where, length);

    return where[length] ? at(next, where + length + 1) : next;
}

static json_t *updated(const char *base, const char *fields) {
    json_t *json = parse("{%s}", base);

    json_object_update(json, parse("{%s}", fields));
    return json;
}

json_t *problem_with(const char *fields) {
    return updated("'elementType': 'u8', 'channels': 3, 'shape': [256, 64]", fields);
}

Problem problem_of(const char *fields) {
    Problem problem;

    assert_ok(problem_from_json(problem_with(fields), &problem));
    return problem;
}

json_t *recipe_with(const char *array_fields, unsigned width) {
    json_t *array = updated("'storage': 'buffer', 'order': 'interleaved'", array_fields);

    return keep(json_pack("{s[OO] s[{si s[iii]}]}", "arrays", array, array, "kernels",
                          "vectorWidth", width, "workGroup", 32, 1, 1));
}

json_t *result_with(const char *problem_fields, const char *array_fields, unsigned width) {
    Problem problem = problem_of(problem_fields);
    Layout untrue = layout_packed(&problem.format);
    const Workload *workload;
    json_t *result = parse(
        "{'model': '%s', 'driver': '%s', 'deviceName': 'Crafted', 'driverVersion': '1',"
        " 'effort': 'quick', 'tuningMs': 5, 'tunedAtUnixSeconds': 100, 'options': [],"
        " 'timing': {'timeNs': 1000, 'plainNs': 4000, 'gainLowPermille': 3800,"
        " 'gainHighPermille': 4200, 'tie': false, 'conversionNs': 9000, 'breakEvenPasses': 3,"
        " 'trafficBytes': 98304, 'ceilingNs': 900},"
        " 'candidates': [{'outcome': 'timed', 'timeNs': 1000, 'samplesNs': [990, 1000, 1010]}]}",
        device.model, device.driver);

    if (!*problem.source_hash) {
        assert_ok(store_find_workload(store, problem.pattern, "", &workload));
        memcpy(problem.source_hash, workload->hash, HASH_TEXT_SIZE);
    }
    json_object_set_new(result, "problem", problem_to_json(&problem));
    json_object_set_new(result, "layout", layout_to_json(&untrue, NULL));
    json_object_set(result, "recipe", recipe_with(array_fields, width));
    json_object_set(result, "plainRecipe", recipe_with("", 1));
    json_object_set(at(result, "candidates.0"), "recipe", at(result, "recipe"));
    add_option(result, array_fields, width, 1000, 9000);
    return result;
}

void add_option(json_t *result, const char *array_fields, unsigned width, int time_ns,
                int conversion_ns) {
    json_array_append_new(at(result, "options"),
                          json_pack("{sO si so*}", "recipe", recipe_with(array_fields, width),
                                    "timeNs", time_ns, "conversionNs",
                                    conversion_ns < 0 ? NULL : json_integer(conversion_ns)));
}

void put(json_t *result) {
    assert_ok(store_put_result(store, result));
}

const char *submit(const char *name, int number) {
    json_t *text = parse(
        "{'name': '%s', 'source': 'LT_KERNEL(k, LT_IN(a), LT_OUT(b)) { lt_write(b, 0, %d); }'}",
        name, number);
    const Workload *workload = NULL;

    assert_ok(store_parse_workload(store, text, "", &workload));
    assert_ok(store_put_workload(store, text, workload->hash));
    return json_string_value(keep(json_string(workload->hash)));
}

int try_to_ask(json_t *parameters, json_t **ret) {
    Question question;
    Source source;

    TRY(question_from_json(parameters, &question));
    TRY(answer_question(store, &question, &device, NULL, ret, &source));
    keep(*ret);
    return 0;
}

json_t *ask(const char *problem_fields, const char *others) {
    json_t *parameters = parse("{%s}", others), *answer = NULL;

    json_object_set(parameters, "problem", problem_with(problem_fields));
    assert_ok(try_to_ask(parameters, &answer));
    return answer;
}

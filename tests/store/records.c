/* Listings, export and import. */
#include "daemon/answers/listings.h"
#include "daemon/store/internal.h"
#include "tests/store/crafted.h"

#include <unistd.h>

static const Scope here = {.devices = &device, .n_devices = 1};

static int list_page(Listing *list, const json_t *parameters, json_t **ret) {
    CLEANUP(text_clear) Text reply = {0};

    TRY(list(store, &here, parameters, &reply));
    *ret = keep(text_take_json(&reply));
    assert_non_null(*ret);
    return 0;
}

static json_t *all_pages(Listing *list, const char *key, const char *fields) {
    json_t *parameters = parse("{%s}", fields), *items = parse("[]"), *page = NULL;

    do {
        assert_ok(list_page(list, parameters, &page));
        json_array_extend(items, at(page, key));
    } while (json_object_set(parameters, "after", at(page, "next")) == 0);
    return items;
}

static size_t listed(const char *fields) {
    return json_array_size(all_pages(list_results, "results", fields));
}

static json_t *exported(const char *fields) {
    return all_pages(list_export, "records", fields);
}

static int import_all(json_t *records, bool with_source, json_t **ret) {
    CLEANUP(import_free) Import *import = NULL;

    TRY(import_begin(store, &import));
    TRY(import_add(import, records));
    TRY(import_commit(import, with_source, ret));
    keep(*ret);
    return 0;
}

static void assert_import(json_t *records, bool with_source, int added, int replaced,
                          int unchanged) {
    json_t *reply = NULL;

    assert_ok(import_all(records, with_source, &reply));
    assert_number(reply, "added", added);
    assert_number(reply, "replaced", replaced);
    assert_number(reply, "unchanged", unchanged);
}

/* Header, workload, its result, map's result, probe, end. Leaves the store empty. */
static json_t *sample_export(void) {
    submit("blur", 1);
    put(result_with("'pattern': 'blur'", "'order': 'padded'", 4));
    put(result_with("", "'order': 'planar'", 16));
    assert_ok(store_put_probe(
        store,
        parse("{'model': '%s', 'driver': '%s', 'deviceName': 'Crafted', 'driverVersion': '1',"
              " 'probedAtUnixSeconds': 7, 'curves': [{'name': 'offset', 'title': 'Offset',"
              " 'xUnit': 'bytes', 'points': [{'x': 0, 'bytesPerSecond': 9}]}]}",
              device.model, device.driver)));
    assert_int_equal(json_array_size(exported("'pattern': 'map'")), 3);
    json_t *records = exported("");
    assert_int_equal(json_array_size(records), 6);
    store_close(TAKE(store));
    unlink(path);
    reopen();
    return records;
}

TEST(an_export_round_trips_and_a_second_import_changes_nothing) {
    json_t *records = sample_export();
    uint64_t changes = store_changes(store);

    assert_import(records, true, 4, 0, 0);
    assert_int_not_equal(store_changes(store), changes);
    assert_import(records, true, 0, 0, 4);
    assert_true(json_equal(exported(""), records));
    assert_true(json_equal(at(all_pages(list_probes, "probes", ""), "0"), at(records, "4.probe")));
}

TEST(results_without_source_wait_for_it) {
    json_t *reply = NULL;

    assert_ok(import_all(sample_export(), false, &reply));
    assert_number(reply, "skippedWorkloads", 1);
    assert_text(ask("'pattern': 'blur'", ""), "source", "default");
    submit("blur", 1);
    assert_text(ask("'pattern': 'blur'", ""), "source", "measured");
}

TEST(the_newer_result_stays_and_its_layout_is_derived) {
    json_t *records = sample_export(), *result = at(records, "3.result");

    assert_import(records, true, 4, 0, 0);
    json_object_set(result, "recipe", recipe_with("", 2));
    json_object_set(result, "tunedAtUnixSeconds", parse("99"));
    assert_import(records, true, 0, 0, 4);
    json_object_set(result, "tunedAtUnixSeconds", parse("101"));
    assert_import(records, true, 0, 1, 3);
    assert_number(exported(""), "3.result.layout.strideBytes.0", 3);
}

TEST(a_bad_export_changes_nothing) {
    static const struct {
        const char *where, *key, *value, *words;
    } cases[] = {
        {"0.header", "version", "3", "upgrade"},
        {"0.header", "format", "'other'", "not an export"},
        {"1.workload", "name", "'map'", "built-in"},
        {"1.workload", "sourceHash", "'0123456789abcdef'", "does not match"},
        {"2.result.recipe", "kernels", "[]", "record 3: recipe"},
        {"3.result", "model", "'A'", "hexadecimal"},
        {"3.result.problem", "shape", "[0]", "record 4"},
        {"3.result.timing", "timeNs", "0", "timeNs"},
        {"3.result.options.0.recipe", "kernels", "[]", "options[0]"},
        {"3.result.candidates.0", "samplesNs", "[1.5]", "samplesNs[0]"},
        {"4.probe.curves.0", "points", "[{}]", "curves[0]"},
        {"4", "other", "{}", "one key"},
    };
    json_t *good = sample_export(), *reply;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *records = keep(json_deep_copy(good));

        json_object_set(at(records, cases[i].where), cases[i].key, parse("%s", cases[i].value));
        assert_fails(import_all(records, true, &reply), EINVAL, cases[i].words);
    }
    json_array_remove(good, 5);
    assert_fails(import_all(good, true, &reply), EINVAL, "cut short");
    json_array_remove(good, 0);
    assert_fails(import_all(good, true, &reply), EINVAL, "header");
    assert_fails(import_all(parse("[]"), true, &reply), EINVAL, "empty");
    assert_int_equal(json_array_size(exported("")), 2);
}

static int write_then_give_up(Database *database, void *result) {
    assert_ok(result_write(store, database, result, false));
    assert_text(ask("", ""), "source", "default");
    return -ECANCELED;
}

TEST(queries_go_on_during_a_transaction_and_never_see_it) {
    assert_int_equal(store_write(store, write_then_give_up, result_with("", "", 4)), -ECANCELED);
    assert_int_equal(store_count_results(store), 0);
}

static int count_problems(bool stale_only) {
    int64_t cursor = 0;
    Problem problem;
    int count = 0;

    while (list_next_problem(store, &device, NULL, stale_only, &cursor, &problem) > 0)
        count++;
    return count;
}

TEST(a_problem_is_listed_once_with_its_best_result) {
    put(result_with("", "", 4));
    put(result_with("'channels': 1", "", 4));
    device.driver[0] = '1';
    put(result_with("", "", 8));
    device.model[0] = '1';
    put(result_with("", "", 8));
    device.model[0] = '0';
    put(result_with("'pattern': 'absent', 'sourceHash': '0123456789abcdef'", "", 4));
    assert_int_equal(listed(""), 3);
    assert_int_equal(listed("'stale': true"), 1);
    assert_int_equal(listed("'stale': false, 'pattern': 'map'"), 1);
    assert_int_equal(listed("'history': true"), 5);
    assert_int_equal(count_problems(false), 2);
    assert_int_equal(count_problems(true), 1);
    device.driver[0] = '2';
    assert_int_equal(listed("'stale': true"), 3);
}

TEST(pages_hold_every_result_once) {
    json_t *records = exported(""), *reply;
    char fields[32];

    for (int i = 1; i <= 700; i++) {
        snprintf(fields, sizeof fields, "'shape': [%d, 4]", i);
        json_array_insert_new(records, i, json_pack("{sO}", "result", result_with(fields, "", 4)));
    }
    assert_import(records, false, 700, 0, 0);
    assert_int_equal(listed(""), 700);
    assert_int_equal(listed("'pattern': 'row'"), 0);
    assert_import(exported(""), false, 0, 0, 700);
    assert_fails(list_page(list_results, parse("{'after': 'x'}"), &reply), EINVAL, "after");
}

TEST(a_workload_is_removed_with_its_results) {
    const char *first = submit("blur", 1);
    json_t *reply;

    put(result_with("'pattern': 'blur'", "", 4));
    submit("blur", 2);
    assert_ok(store_list_workloads(store, &reply));
    json_t *list = at(keep(reply), "workloads"),
           *last = json_array_get(list, json_array_size(list) - 1);
    assert_true(json_is_true(at(list, "0.builtin")));
    assert_text(last, "sourceHash", first);
    assert_number(last, "results", 1);
    assert_true(json_is_false(at(last, "latest")));

    assert_ok(store_remove_workload(store, "blur", first, &reply));
    assert_true(json_equal(keep(reply), parse("{'workloads': 1, 'results': 1}")));
    assert_text(ask("'pattern': 'blur'", ""), "source", "default");
    assert_fails(store_remove_workload(store, "blur", first, &reply), ENOENT, "blur");
    assert_fails(store_remove_workload(store, "map", NULL, &reply), EINVAL, "built-in");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CRAFTED_TEST(an_export_round_trips_and_a_second_import_changes_nothing),
        CRAFTED_TEST(results_without_source_wait_for_it),
        CRAFTED_TEST(the_newer_result_stays_and_its_layout_is_derived),
        CRAFTED_TEST(a_bad_export_changes_nothing),
        CRAFTED_TEST(queries_go_on_during_a_transaction_and_never_see_it),
        CRAFTED_TEST(a_problem_is_listed_once_with_its_best_result),
        CRAFTED_TEST(pages_hold_every_result_once),
        CRAFTED_TEST(a_workload_is_removed_with_its_results),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "schema/base/text.h"

#include <string.h>

#include "tests/support/check.h"

static void numbers_names_and_strings_make_json(void **state) {
    Text text = {0};

    (void)state;
    text_printf(&text, "{\"%s\":%u,\"list\":", "zero", 0U);
    text_add_list(&text, (const uint64_t[]){7, UINT64_MAX}, 2);
    text_append(&text, ",\"note\":");
    text_add_json(&text, json_string("it's \"100%s\"\n"));
    text_append(&text, "}");
    CLEANUP(free) char *bytes = text_take(&text);
    assert_string_equal(bytes, "{\"zero\":0,\"list\":[7,18446744073709551615],"
                               "\"note\":\"it's \\\"100%s\\\"\\n\"}");
}

static void it_grows_and_a_missing_value_spoils_it(void **state) {
    Text text = {0};

    (void)state;
    for (size_t i = 1; i <= 10000; i++) {
        if (i % 3)
            text_printf(&text, "%zu", i % 10);
        else
            text_repeat(&text, i - 3, 1);
        assert_int_equal(text.bytes[i - 1], '0' + (i % 3 ? i : i - 2) % 10);
        assert_int_equal(strlen(text.bytes), i);
    }
    text_add_json(&text, NULL);
    assert_null(text_take(&text));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_names_and_strings_make_json),
        cmocka_unit_test(it_grows_and_a_missing_value_spoils_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

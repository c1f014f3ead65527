#include "schema/base/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char key_at_fault[65];

int field_blame(const char *key, int result) {
    if (result < 0)
        snprintf(key_at_fault, sizeof key_at_fault, "%s", key);
    return result;
}

const char *field_at_fault(void) {
    return key_at_fault;
}

/* Extends the latest failure's sentence by a list. */
static int fail_with_choices(const char *const *choices, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        failure_set("%s%s%s", failure(), i == 0 ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    return -EINVAL;
}

int names_find(const Names *names, const char *text) {
    for (unsigned i = 0; i < names->count; i++)
        if (strcmp(names->names[i], text) == 0)
            return (int)i;
    failure_set("unknown %s \"%.64s\"; use ", names->what, text);
    return fail_with_choices(names->names, names->count);
}

/* 1 if the field is there and of that type, 0 if it is absent and may be. */
static int field_find(const json_t *object, const char *key, Presence presence, json_type type,
                      const char *expected, json_t **ret) {
    json_t *value = json_object_get(object, key);

    if (object && !json_is_object(object) && !json_is_null(object))
        return field_blame(key, fail(EINVAL, "expected an object that holds \"%s\"", key));
    if (!value || json_is_null(value))
        return presence == REQUIRED ? field_blame(key, fail(EINVAL, "\"%s\" is missing", key)) : 0;
    if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != type)
        return field_blame(key, fail(EINVAL, "\"%s\" must be %s", key, expected));
    *ret = value;
    return 1;
}

int field_string(const json_t *object, const char *key, Presence presence, const char **ret) {
    json_t *value = NULL;

    TRY(field_find(object, key, presence, JSON_STRING, "a string", &value));
    if (value)
        *ret = json_string_value(value);
    return 0;
}

int field_bool(const json_t *object, const char *key, Presence presence, bool *ret) {
    json_t *value = NULL;

    TRY(field_find(object, key, presence, JSON_TRUE, "true or false", &value));
    if (value)
        *ret = json_is_true(value);
    return 0;
}

static bool integer_within(const json_t *value, uint64_t least, uint64_t most) {
    json_int_t number = json_integer_value(value);

    return json_is_integer(value) && number >= 0 && (uint64_t)number >= least &&
           (uint64_t)number <= most;
}

int field_u64(const json_t *object, const char *key, Presence presence, uint64_t least,
              uint64_t most, uint64_t *ret) {
    json_t *value = NULL;

    TRY(field_find(object, key, presence, JSON_INTEGER, "an integer", &value));
    if (!value)
        return 0;
    if (!integer_within(value, least, most))
        return field_blame(key,
                           fail(EINVAL, "\"%s\" is %lld, but must be from %" PRIu64 " to %" PRIu64,
                                key, json_integer_value(value), least, MIN(most, INT64_MAX)));
    *ret = (uint64_t)json_integer_value(value);
    return 0;
}

int field_unsigned(const json_t *object, const char *key, Presence presence, unsigned least,
                   unsigned most, unsigned *ret) {
    uint64_t value = UINT64_MAX;

    TRY(field_u64(object, key, presence, least, most, &value));
    if (value != UINT64_MAX)
        *ret = (unsigned)value;
    return 0;
}

int field_enum(const json_t *object, const char *key, Presence presence, const Names *names,
               unsigned *ret) {
    const char *text = NULL;

    TRY(field_string(object, key, presence, &text));
    if (!text)
        return 0;
    int value = names_find(names, text);
    if (value < 0)
        return field_blame(key, fail(EINVAL, "\"%s\": %s", key, failure()));
    *ret = (unsigned)value;
    return 0;
}

int field_object(const json_t *object, const char *key, Presence presence, json_t **ret) {
    TRY(field_find(object, key, presence, JSON_OBJECT, "an object", ret));
    return 0;
}

int field_array(const json_t *object, const char *key, Presence presence, json_t **ret) {
    TRY(field_find(object, key, presence, JSON_ARRAY, "an array", ret));
    return 0;
}

int field_u64_list(const json_t *object, const char *key, Presence presence, uint64_t least,
                   uint64_t most, unsigned capacity, uint64_t *ret) {
    json_t *list = NULL, *value;
    size_t i;

    TRY(field_array(object, key, presence, &list));
    if (list && (json_array_size(list) == 0 || json_array_size(list) > capacity))
        return field_blame(key, fail(EINVAL, "\"%s\" must have 1 to %u entries", key, capacity));
    json_array_foreach (list, i, value) {
        if (!integer_within(value, least, most))
            return field_blame(key, fail(EINVAL,
                                         "\"%s\" must hold integers from %" PRIu64 " to %" PRIu64,
                                         key, least, MIN(most, INT64_MAX)));
        ret[i] = (uint64_t)json_integer_value(value);
    }
    return (int)json_array_size(list);
}

json_t *u64_list_to_json(const uint64_t *values, unsigned n) {
    json_auto_t *list = json_array();

    for (unsigned i = 0; i < n; i++)
        if (json_array_append_new(list, json_integer((json_int_t)values[i])) < 0)
            return NULL;
    return TAKE(list);
}

int fields_known(const json_t *object, const char *const *keys) {
    const char *key;
    json_t *value;

    json_object_foreach ((json_t *)object, key, value) {
        unsigned i = 0;

        while (keys[i] && strcmp(keys[i], key) != 0)
            i++;
        if (!keys[i]) {
            failure_set("unknown key \"%.64s\"%s", key, i > 0 ? "; use " : "");
            return field_blame(key, fail_with_choices(keys, i));
        }
    }
    return 0;
}

/* The length of the UTF-8 character that starts the text, or 0 if none does. */
static size_t character_length(const char *text) {
    for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
        json_auto_t *probe = json_stringn(text, length);
        if (probe)
            return length;
    }
    return 0;
}

json_t *text_to_json(const char *text) {
    json_t *json = json_string(text);

    if (json || !text)
        return json;
    CLEANUP(free) char *clean = strdup(text);
    if (!clean)
        return NULL;
    for (char *at = clean; *at;) {
        size_t length = character_length(at);
        if (length == 0)
            *at++ = '?';
        at += length;
    }
    return json_string(clean);
}

const char *text_skip_bom(const char *text) {
    return strncmp(text, "\ufeff", 3) == 0 ? text + 3 : text;
}

/* Typed access to JSON objects. Every failure is -EINVAL with a sentence that names the field.
 * An absent or null field leaves *ret alone unless it is REQUIRED. Results are borrowed. */
#pragma once

#include "schema/base/base.h"

typedef enum { OPTIONAL, REQUIRED } Presence;

/* The spellings of an enum, indexed by value. */
typedef struct {
    const char *what; /* "element type" */
    unsigned count;
    const char *const *names;
} Names;

/* The value spelt `text`, or -EINVAL with a sentence that lists the choices. */
int names_find(const Names *names, const char *text);

int field_string(const json_t *object, const char *key, Presence presence, const char **ret);
int field_bool(const json_t *object, const char *key, Presence presence, bool *ret);
int field_u64(const json_t *object, const char *key, Presence presence, uint64_t least,
              uint64_t most, uint64_t *ret);
int field_unsigned(const json_t *object, const char *key, Presence presence, unsigned least,
                   unsigned most, unsigned *ret);
int field_enum(const json_t *object, const char *key, Presence presence, const Names *names,
               unsigned *ret);
int field_object(const json_t *object, const char *key, Presence presence, json_t **ret);
int field_array(const json_t *object, const char *key, Presence presence, json_t **ret);

/* An array of 1 to `capacity` integers. Returns how many, or 0 if it is absent. */
int field_u64_list(const json_t *object, const char *key, Presence presence, uint64_t least,
                   uint64_t most, unsigned capacity, uint64_t *ret);
json_t *u64_list_to_json(const uint64_t *values, unsigned n);

/* Refuses a key that is not in the NULL-terminated list. */
int fields_known(const json_t *object, const char *const *keys);

/* The key that this thread's latest failing call above was about, for Varlink's InvalidParameter.
 */
const char *field_at_fault(void);

/* Makes `key` the field at fault if `result` is a failure, and returns `result`. */
int field_blame(const char *key, int result);

/* A JSON string from bytes that may not be UTF-8, such as a driver's name or a compiler's log. */
json_t *text_to_json(const char *text);

/* The text after its byte order mark, if it starts with one. */
const char *text_skip_bom(const char *text);

/* The rules in the JSON file that LAYOUTTUNE_FAULTS names; docs/testing.md describes them. */
#pragma once

#include "schema/base/base.h"

#define FAULTS_VARIABLE "LAYOUTTUNE_FAULTS"

/* Takes the facts of one call and returns the merged "do" objects of the rules that match them.
 * Logs each of those rules, and does not return if one says to hang or crash. */
json_t *rules_apply(json_t *facts);

/* Opens the file that lies beside the rules and has their name plus `suffix`. */
int rules_open_beside(const char *suffix);

static inline json_int_t integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

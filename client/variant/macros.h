/* The macros that a driver predefines, learnt from a kernel that spells them out. */
#pragma once

#include "client/variant/variant.h"

/* Name to text, for those that are defined when this source is built. `asked`, which may be NULL,
 * is a list of further names to look up. */
int macros_learn(const VariantTarget *target, const json_t *source, const json_t *asked,
                 json_t **ret);

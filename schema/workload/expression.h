/* What can be told of a C expression without running it: for #if, and for a kernel's arguments. */
#pragma once

#include "schema/workload/tokens.h"

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"
#define REAL_TYPES "float* double* half*"
#define INTEGER_TYPES \
    "bool char uchar short ushort int uint long ulong signed unsigned size_t lt_index lt_uindex"

typedef struct {
    bool known; /* it is exactly `integer` */
    int64_t integer;
    unsigned position; /* 1 to 4 if it is exactly lt_x, lt_y, lt_z or lt_w */

    /* An estimate of its largest size: factor * (the largest input) ^ degree. */
    double factor;
    unsigned degree;

    bool real;       /* it is a float */
    unsigned arrays; /* or is one if any of these arrays, as bits, holds floats */
} Value;

/* What nothing is known about is taken to be as large as an input. */
#define VALUE_UNKNOWN ((Value){.factor = 1, .degree = 1})

Value value_of_integer(int64_t integer);

/* The value as an integer variable holds it. */
Value value_as_integer(Value value);

/* What covers both. */
Value value_either(Value a, Value b);

/* The value of a name. For a call, `n_arguments` is at least 1. */
#define MAX_CALL_ARGUMENTS 6
typedef Value NameFunction(void *userdata, const Token *name, const TokenRange *arguments,
                           size_t n_arguments);

Value expression_evaluate(TokenRange range, NameFunction *name_value, void *userdata);

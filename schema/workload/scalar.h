/* An LT_ARG: a number, a vector, or a small array of either. */
#pragma once

#include "schema/model/problem.h"

#define MAX_SCALAR_NUMBERS 64 /* a vector of three counts as four */
#define MAX_SCALAR_RANK 2

typedef struct {
    char name[NAME_SIZE];
    ElementType type;
    unsigned lanes;
    unsigned rank, extents[MAX_SCALAR_RANK]; /* as C declares them */
    bool has_value;                          /* tuning needs one, from the manifest */
    double values[MAX_SCALAR_NUMBERS];
} Scalar;

/* As a kernel takes it, in the first scalar_bytes() bytes. */
typedef struct {
    uint64_t words[MAX_SCALAR_NUMBERS];
} ScalarValue;

/* From the two arguments of an LT_ARG, such as "float" and "matrix[3][3]". */
int scalar_parse(const char *type, const char *declarator, Scalar *ret);
bool scalar_same_type(const Scalar *a, const Scalar *b);

/* Takes a manifest's number, or its list, which may be nested. */
int scalar_read_values(Scalar *scalar, const json_t *json);

unsigned scalar_count(const Scalar *scalar);
size_t scalar_bytes(const Scalar *scalar);

/* Sets one number, counted in C's order. Fails with -ERANGE if the type cannot hold it. */
int scalar_convert(const Scalar *scalar, unsigned index, long double value, ScalarValue *ret);

/* Sets all numbers to the manifest's. */
int scalar_start(const Scalar *scalar, ScalarValue *ret);

/* "float4 name[3]". Returns `ret`. */
#define SCALAR_TEXT_SIZE (NAME_SIZE + 48)
const char *scalar_declare(const Scalar *scalar, const char *name, char ret[SCALAR_TEXT_SIZE]);

/* The built-in patterns in plain C, on packed host arrays. */
#pragma once

#include "schema/model/problem.h"

typedef struct {
    Format format;
    void *bytes;
} HostArray;

/* Random integers. Floats get small whole numbers, so that their sums are exact in any order. */
HostArray host_array_random(const Format *format, const char *pattern, unsigned *seed);

/* The pattern's last output, in the given format. The caller frees `bytes`. */
HostArray reference_run(const char *pattern, const HostArray *input, const Format *output);

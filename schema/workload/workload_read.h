/* The two readers behind workload_parse(). Their errors start with "file:line: ". */
#pragma once

#include "schema/workload/locate.h"
#include "schema/workload/workload.h"

/* Fills in the kernels, arrays and scalars that workload->source declares. */
int source_scan(Workload *workload, const char *file);

/* Applies workload->manifest to what source_scan() found. */
int manifest_read(Workload *workload, const char *file);

/* Checks that the text can name an array, scalar or kernel, and copies it. */
int identifier_copy(const char *text, size_t length, char ret[NAME_SIZE]);

/* The index of the array of that name, which is added if it is new. */
int workload_add_array(Workload *workload, const char *name);

/* Makes two arrays, and those tied to either, share a recipe. */
void workload_tie_arrays(Workload *workload, unsigned a, unsigned b);

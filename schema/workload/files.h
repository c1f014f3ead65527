/* Source files, as every client reads them. */
#pragma once

#include "schema/base/base.h"

/* The whole of a text file. -E2BIG beyond `max_bytes`, and -EINVAL if it holds a NUL. */
int text_file_read(const char *path, size_t max_bytes, char **ret);

/* A copy without BOM and CRs, and with ? for each byte that is not UTF-8. That is what is left of
 * it after a trip through JSON, so both ends of a socket hash the same. */
int text_clean(const char *text, char **ret);

/* The path of an included file: beside `includer` unless that is NULL, or else in the first of the
 * -I folders of `options`. -ENOENT if there is none. */
int include_find(const char *name, const char *includer, const char *const *options, char **ret);

/* Takes the next compiler option from a list that ends with NULL, or is NULL. Returns 'I' or 'D'
 * with its value, whether that is attached or follows; '?' with any other option; or 0. */
char option_next(const char *const **options, const char **ret_value);

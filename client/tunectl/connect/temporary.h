/* A folder in the user's private cache, for a recording that is not to be kept. */
#pragma once

#include "schema/base/base.h"

/* Declare it as `CLEANUP(temporary_folder) TemporaryFolder folder = {0};`. */
typedef struct {
    char *path;
    int lock;
} TemporaryFolder;

/* Also deletes those that a killed tunectl left behind. */
int temporary_folder_make(TemporaryFolder *ret);
void temporary_folder_at_exit(TemporaryFolder *folder);

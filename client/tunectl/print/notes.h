/* The notes under a table of results. One that several results share is printed once. */
#pragma once

#include "schema/base/base.h"

/* Declare it as `CLEANUP(notes) Notes notes = {0};`. */
typedef struct {
    json_t *subjects; /* by note: the first few results that have it, and how many do */
    size_t left_out;
} Notes;

static inline void notes_at_exit(Notes *notes) {
    json_decref(notes->subjects);
}

/* An empty note is none. */
void notes_add(Notes *notes, const char *subject, const char *note);
void notes_print(const Notes *notes);

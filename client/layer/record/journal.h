/* This process's part of the recording: what has a number there, and the order of its steps. */
#pragma once

#include "client/layer/base/index.h"
#include "client/layer/base/lock.h"
#include "client/layer/objects/kernel.h"
#include "schema/recording/writer.h"

/* Of all below. It is never held over an OpenCL command, since drivers' callbacks take it. */
extern pthread_mutex_t journal_lock;

typedef struct {
    unsigned serial; /* a forked child starts another journal */
    RecordingWriter *writer;
    KeyIndex devices, programs; /* their numbers */
    KeyIndex kernels, cases;    /* for cases.c */
    unsigned n_devices, n_programs, n_memories, n_cases, n_steps;
    bool failed;
} Journal;

/* Opens it at the first call. NULL if it cannot be written, which the user has then been told. */
Journal *journal_get(void);

/* Each writes the entry unless it is there, and gives its number. */
int journal_device(Journal *journal, const Device *device, unsigned *ret);
int journal_program(Journal *journal, const Build *build, unsigned *ret);
int journal_memory(Journal *journal, Memory *memory, unsigned *ret);

void journal_add_uses(Journal *journal, const Use *uses, size_t count);
void journal_add_launch(Journal *journal, unsigned case_number, const Launch *launch);

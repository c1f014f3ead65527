/* Memory that a transfer passes through. */
#pragma once

#include "client/library/opencl/opencl.h"

typedef enum { SCRATCH_DEVICE, SCRATCH_PAGEABLE, SCRATCH_PINNED, SCRATCH_KIND_COUNT } ScratchKind;

typedef struct {
    ScratchKind kind;
    uint64_t size_bytes;
    cl_mem buffer;          /* NULL for SCRATCH_PAGEABLE */
    char *host;             /* NULL for SCRATCH_DEVICE */
    cl_command_queue queue; /* that mapped SCRATCH_PINNED */
    cl_event busy;          /* of the last command that uses a SCRATCH_DEVICE, or NULL */
} Scratch;

int scratch_new(cl_command_queue queue, ScratchKind kind, uint64_t size_bytes, Scratch **ret);
bool scratch_is_idle(Scratch *scratch);
void scratch_free(Scratch *scratch);
DEFINE_CLEANUP(Scratch *, scratch_free)

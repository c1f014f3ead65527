/* Work on the host that takes its turn among a queue's commands. */
#pragma once

#include "client/library/array/geometry.h"
#include "client/library/opencl/opencl.h"

/* copy_on_host() as the span's next command. */
int copy_on_host_later(cl_command_queue queue, const Copy *copy, void *to, const void *from,
                       Span *span);

/* Frees the memory, which may be NULL, once the span's commands are done. */
void free_later(void *memory, const Span *span);

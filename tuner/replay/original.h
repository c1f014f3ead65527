/* Builds a program as the application did, without the rewriter: it is the reference. */
#pragma once

#include "tuner/worker/session.h"

/* `source` is as in schema/ordinary/source.h. A compile error is -ENOEXEC. */
int original_build(const Session *session, const json_t *source, cl_program *ret);

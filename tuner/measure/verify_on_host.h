/* Runs verify.cl on the host's cores, for a device that is the host. Its driver would take as long
 * to compile the verifier as to compile several candidates. */
#pragma once

#include "schema/plan/plan.h"
#include "tuner/worker/session.h"

enum { VERIFIED_DATA, VERIFIED_OTHER, VERIFIED_FINDINGS, VERIFIED_BUFFERS };

/* Waits. `task` and `buffers` are the kernel's arguments, and `pieces` its work-groups. */
int verify_on_host(const Session *session, const Format *format, const void *task,
                   const cl_mem buffers[VERIFIED_BUFFERS], uint32_t pieces);

/* The pieces from `begin` to before `end`. verify_as_c.c is compiled once for each of these. */
typedef void VerifyPieces(const void *task, void *const memory[VERIFIED_BUFFERS], uint32_t begin,
                          uint32_t end);
VerifyPieces verify_u8, verify_u16, verify_u32, verify_u64, verify_f16, verify_f32, verify_f64;

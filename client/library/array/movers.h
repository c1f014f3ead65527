/* What the arrays of one context and device share for as long as any of them lives: the device's
 * description, compiled copy kernels and scratch memory. Any thread may make any call. */
#pragma once

#include "client/library/array/scratch.h"

typedef struct Movers Movers;

int movers_acquire(cl_command_queue queue, Movers **ret);
void movers_release(Movers *movers);

const Device *movers_device(const Movers *movers);
bool movers_share_context(const Movers *a, const Movers *b);

/* The kernel of copy.cl that these build options select, compiled at its first use. It is the
 * caller's alone until movers_unlock_kernel, which only follows a success. */
int movers_lock_kernel(Movers *movers, cl_command_queue queue, const char *options, cl_kernel *ret);
void movers_unlock_kernel(Movers *movers);

/* Scratch is the caller's alone until it is returned, which must wait until no command uses it.
 * NULL may be returned. */
int movers_borrow_scratch(Movers *movers, cl_command_queue queue, ScratchKind kind,
                          uint64_t size_bytes, Scratch **ret);
void movers_return_scratch(Movers *movers, Scratch *scratch);

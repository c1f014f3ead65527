/* What the arrays of one context and device share for as long as any of them lives: the device's
 * description, compiled copy kernels and scratch memory. Any thread may make any call. */
#pragma once

#include "client/library/array/scratch.h"

typedef struct Copier Copier;

int copier_acquire(cl_command_queue queue, Copier **ret);
void copier_release(Copier *copier);

/* Has kernels come from the user's cache of binaries, which is for applications and not for
 * workers. */
void copier_use_cache(Copier *copier);

const Device *copier_device(const Copier *copier);

/* An in-order queue on which nothing waits for the application. */
cl_command_queue copier_queue(const Copier *copier);

/* The kernel of copy.cl that these build options select, compiled at its first use. It is the
 * caller's alone until copier_unlock_kernel, which only follows a success. */
int copier_lock_kernel(Copier *copier, cl_command_queue queue, const char *options, cl_kernel *ret);
void copier_unlock_kernel(Copier *copier);

/* Scratch is the caller's alone until it is returned. Commands may use it beyond that only until
 * its `busy` event. NULL may be returned. */
int copier_take_scratch(Copier *copier, cl_command_queue queue, ScratchKind kind,
                        uint64_t size_bytes, Scratch **ret);
void copier_return_scratch(Copier *copier, Scratch *scratch);

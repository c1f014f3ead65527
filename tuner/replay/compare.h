/* Compares buffers in every byte. */
#pragma once

#include "tuner/replay/data.h"
#include "tuner/worker/session.h"

typedef struct Comparer Comparer;

/* The tolerance is relative, and for floating-point numbers only; 0 is none. */
int comparer_new(const Session *session, double tolerance, Comparer **ret);
void comparer_free(Comparer *comparer);
DEFINE_CLEANUP(Comparer *, comparer_free)

/* 1 if their first `size` bytes differ, else 0. Without `type`, no tolerance applies. */
int comparer_differ(const Comparer *comparer, cl_mem a, cl_mem b, size_t size,
                    const NumberType *type);

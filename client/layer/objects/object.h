/* What the layer knows of the application's handles. It counts the application's own references,
 * and forgets a handle before its last release is passed on, since drivers reuse them. A handle
 * that it could not follow is unknown, which every user must allow for. Any thread may call. */
#pragma once

#include "client/layer/base/next.h"

#include <stdatomic.h>

typedef enum {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
    OBJECT_KIND_COUNT
} ObjectKind;

/* The first member of each kind's record. */
typedef struct {
    uint64_t handle;
    unsigned held;               /* by the application */
    _Atomic unsigned references; /* to the record */
    void (*clear)(void *record); /* frees what it owns; may be NULL */
} Object;

/* A zeroed record with one reference, or NULL. */
void *object_new(size_t size, void (*clear)(void *record));

/* Both accept NULL. */
void *object_ref(void *record);
void object_unref(void *record);

static inline void object_unref_at_exit(void *pointer) {
    object_unref(*(void **)pointer);
}

/* Takes the reference, for a handle that the application now holds once. */
int object_add(ObjectKind kind, const void *handle, void *record);

/* A new reference, or NULL. */
void *object_find(ObjectKind kind, const void *handle);

/* No new reference: good while the application holds the handle. */
void *object_peek(ObjectKind kind, const void *handle);

/* Each returns the number that the application now holds, or -1 for an unknown handle. */
int object_retained(ObjectKind kind, const void *handle);
int object_released(ObjectKind kind, const void *handle);

size_t object_count(ObjectKind kind);

/* Every memory object, with a reference to both the record and the handle. */
typedef struct {
    struct {
        void *record;
        cl_mem retained;
    } * items;
    size_t count;
} MemoryList;

int memory_list(MemoryList *ret);
void memory_list_at_exit(MemoryList *list);

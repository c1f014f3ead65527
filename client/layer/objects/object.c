#include "client/layer/objects/object.h"

#include "client/layer/base/index.h"
#include "client/layer/base/lock.h"

/* Held only briefly, so that the application's callbacks can always release what they like. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KeyIndex objects[OBJECT_KIND_COUNT];
static size_t counts[OBJECT_KIND_COUNT];

void *object_new(size_t size, void (*clear)(void *record)) {
    Object *object = calloc(1, size);

    if (object)
        *object = (Object){.references = 1, .clear = clear};
    return object;
}

void *object_ref(void *record) {
    if (record)
        ((Object *)record)->references++;
    return record;
}

void object_unref(void *record) {
    Object *object = record;

    if (!object || --object->references > 0)
        return;
    if (object->clear)
        object->clear(object);
    free(object);
}

static void object_remove(ObjectKind kind, const Object *object) {
    key_index_remove(&objects[kind], object->handle);
    counts[kind]--;
}

/* Records are freed after the lock is given up, since that may release other objects. */
int object_add(ObjectKind kind, const void *handle, void *record) {
    CLEANUP(object_unref) Object *object = record, *stale = NULL;
    LOCKED(&lock);

    if ((stale = key_index_find(&objects[kind], (uintptr_t)handle)))
        object_remove(kind, stale);
    object->handle = (uintptr_t)handle;
    object->held = 1;
    TRY(key_index_add(&objects[kind], object));
    counts[kind]++;
    object = NULL;
    return 0;
}

void *object_find(ObjectKind kind, const void *handle) {
    LOCKED(&lock);

    return object_ref(key_index_find(&objects[kind], (uintptr_t)handle));
}

void *object_peek(ObjectKind kind, const void *handle) {
    LOCKED(&lock);

    return key_index_find(&objects[kind], (uintptr_t)handle);
}

int object_retained(ObjectKind kind, const void *handle) {
    LOCKED(&lock);
    Object *object = key_index_find(&objects[kind], (uintptr_t)handle);

    return object ? (int)++object->held : -1;
}

int object_released(ObjectKind kind, const void *handle) {
    CLEANUP(object_unref) Object *gone = NULL;
    LOCKED(&lock);
    Object *object = key_index_find(&objects[kind], (uintptr_t)handle);

    if (!object)
        return -1;
    if (--object->held == 0)
        object_remove(kind, gone = object);
    return (int)object->held;
}

size_t object_count(ObjectKind kind) {
    LOCKED(&lock);

    return counts[kind];
}

static void list_add(void *record, void *data) {
    MemoryList *list = data;
    cl_mem handle = (cl_mem)(uintptr_t)((Object *)record)->handle;

    list->items[list->count].retained = clRetainMemObject(handle) == CL_SUCCESS ? handle : NULL;
    list->items[list->count++].record = object_ref(record);
}

int memory_list(MemoryList *ret) {
    LOCKED(&lock);

    *ret = (MemoryList){.items = calloc(counts[OBJECT_MEMORY] + 1, sizeof *ret->items)};
    if (!ret->items)
        return fail_memory();
    key_index_visit(&objects[OBJECT_MEMORY], list_add, ret);
    return 0;
}

void memory_list_at_exit(MemoryList *list) {
    for (size_t i = 0; i < list->count; i++) {
        clReleaseMemObject_at_exit(&list->items[i].retained);
        object_unref(list->items[i].record);
    }
    free(list->items);
}

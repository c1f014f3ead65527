#include "tests/faults/objects.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define KEY_SIZE 24

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *objects;

static const char *handle_key(const void *handle, char ret[KEY_SIZE]) {
    snprintf(ret, KEY_SIZE, "%p", handle);
    return ret;
}

void object_remember(const void *handle, json_t *facts) {
    char key[KEY_SIZE];

    pthread_mutex_lock(&lock);
    if (!objects)
        objects = json_object();
    json_object_set_new(objects, handle_key(handle, key), facts);
    pthread_mutex_unlock(&lock);
}

json_t *object_facts(const void *handle) {
    char key[KEY_SIZE];

    pthread_mutex_lock(&lock);
    json_t *facts = json_object_get(objects, handle_key(handle, key));
    pthread_mutex_unlock(&lock);
    return facts;
}

/* A comment before each variant's accessors gives its width. */
static long variant_width(const char *source, const char *name) {
    char mark[160];

    snprintf(mark, sizeof mark, "The arrays of %s, for vectors of ", name);
    const char *comment = source ? strstr(source, mark) : NULL;
    return comment ? strtol(comment + strlen(mark), NULL, 10) : 0;
}

json_t *kernel_facts_new(const char *source, const char *name) {
    return json_pack("{ss sI sb}", "kernel", name, "width", (json_int_t)variant_width(source, name),
                     "images", false);
}

#include "client/layer/base/next.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_DRIVERS 16

typedef struct {
    cl_icd_dispatch *table, original;
    size_t size_bytes;
} Driver;

static const cl_icd_dispatch *_Atomic loader_table;
static Driver drivers[MAX_DRIVERS];
static _Atomic unsigned n_drivers;

const cl_icd_dispatch *next_table(const void *object) {
    unsigned count = n_drivers;

    if (count == 0 || !object)
        return loader_table ?: &drivers[0].original;
    const cl_icd_dispatch *own = *(const cl_icd_dispatch *const *)object;
    for (unsigned i = 0; i < count; i++)
        if (drivers[i].table == own)
            return &drivers[i].original;
    return own;
}

/* A second loader in the process reaches the same drivers as the first. */
void next_set(const cl_icd_dispatch *table) {
    if (!loader_table)
        loader_table = table;
}

bool next_is_loader(void) {
    return loader_table;
}

void next_patch(cl_icd_dispatch *table, size_t size_bytes, const cl_icd_dispatch *hooks) {
    size_t into_page = (uintptr_t)table % (size_t)sysconf(_SC_PAGESIZE);

    for (unsigned i = 0; i < n_drivers; i++)
        if (drivers[i].table == table)
            return;
    if (n_drivers == MAX_DRIVERS ||
        mprotect((char *)table - into_page, into_page + size_bytes, PROT_READ | PROT_WRITE) < 0)
        return;
    drivers[n_drivers] = (Driver){.table = table, .size_bytes = size_bytes};
    memcpy(&drivers[n_drivers].original, table, size_bytes);
    n_drivers++;
    for (size_t at = 0; at < size_bytes; at += sizeof(void *)) {
        void *own, *hook;

        memcpy(&own, (char *)table + at, sizeof own);
        memcpy(&hook, (const char *)hooks + at, sizeof hook);
        if (own && hook)
            memcpy((char *)table + at, &hook, sizeof hook);
    }
}

void next_unpatch(void) {
    for (unsigned i = 0; i < n_drivers; i++)
        memcpy(drivers[i].table, &drivers[i].original, drivers[i].size_bytes);
    n_drivers = 0;
}

cl_int info_reply(const void *answer, size_t answer_bytes, size_t size, void *value,
                  size_t *ret_size) {
    if (value && size < answer_bytes)
        return CL_INVALID_VALUE;
    if (value && answer)
        memcpy(value, answer, answer_bytes);
    if (ret_size)
        *ret_size = answer_bytes;
    return CL_SUCCESS;
}

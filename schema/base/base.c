#include "schema/base/base.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Large enough for the useful start of a compiler's log. */
static _Thread_local char sentence[4096];

void failure_set(const char *format, ...) {
    char next[sizeof sentence];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(sentence, next, strlen(next) + 1);
}

const char *failure(void) {
    return sentence;
}

uint64_t now_ns(void) {
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

void hash_format(uint64_t hash, char ret[HASH_TEXT_SIZE]) {
    snprintf(ret, HASH_TEXT_SIZE, "%016" PRIx64, hash);
}

/* Habits shared by every part: errors that carry a sentence, and scoped clean-up. */
#pragma once

#include <errno.h>
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

/* Records a sentence for this thread and evaluates to -code. Arguments may include failure(). */
#define fail(code, ...) (failure_set(__VA_ARGS__), -(code))
#define fail_memory() fail(ENOMEM, "out of memory")

__attribute__((format(printf, 1, 2))) void failure_set(const char *format, ...);

/* The sentence of this thread's latest fail(). */
const char *failure(void);

/* Returns `result`, and if that is a failure starts its sentence with "kind name: ". */
static inline int fail_within(const char *kind, const char *name, int result) {
    if (result < 0)
        failure_set("%s %s: %s", kind, name, failure());
    return result;
}

/* Returns from the calling function if `call` fails. */
#define TRY(call) \
    do { \
        int try_result = (call); \
        if (try_result < 0) \
            return try_result; \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `CLEANUP(f) T *p = NULL;` calls f(p) at the end of the scope, after DEFINE_CLEANUP(T *, f). */
#define CLEANUP(function) __attribute__((cleanup(function##_at_exit)))
#define DEFINE_CLEANUP(type, function) \
    __attribute__((unused)) static inline void function##_at_exit(__typeof__(type) *pointer) { \
        if (*pointer) \
            function(*pointer); \
    }

static inline void free_at_exit(void *pointer) {
    free(*(void **)pointer);
}

/* Hands a pointer on, so that its CLEANUP does nothing. */
#define TAKE(pointer) \
    __extension__({ \
        __typeof__(pointer) taken = (pointer); \
        (pointer) = NULL; \
        taken; \
    })

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

static inline bool is_power_of_two(uint64_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

static inline uint64_t power_of_two_above(uint64_t value) {
    return value <= 1 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(value - 1));
}

static inline uint64_t power_of_two_below(uint64_t value) {
    return power_of_two_above(value / 2 + 1);
}

/* Monotonic time. */
uint64_t now_ns(void);

/* FNV-1a. Stored keys depend on it, so it never changes. Start from HASH_START. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_TEXT_SIZE 17
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_text(uint64_t hash, const char *text); /* with its NUL */
void hash_format(uint64_t hash, char ret[HASH_TEXT_SIZE]);

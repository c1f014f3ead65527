/* From a client's bytes to calls. Nothing here touches a socket. */
#pragma once

#include "daemon/buffer.h"

/* Cuts a stream at its NULs. Zeroes are the initial state; buffer_clear(&bytes) frees it. */
typedef struct {
    Buffer bytes;
    size_t searched; /* this many bytes are known to hold no NUL */
    bool skipping;   /* the rest of a message that was too long */
} Framer;

int framer_feed(Framer *framer, const char *bytes, size_t size);

/* Returns 1 and the first message, which stays until framer_pop(), or 0 if it is incomplete.
 * A message past the limit is -E2BIG, once and as soon as that is known. */
int framer_peek(Framer *framer, const char **ret_text, size_t *ret_size);
void framer_pop(Framer *framer);

typedef struct {
    json_t *json; /* owns the rest; the caller releases it, after a failure too */
    const char *method;
    json_t *parameters; /* may be NULL */
    bool more, oneway;
} Message;

int message_parse(const char *text, size_t size, Message *ret);

static inline void message_clear_at_exit(Message *message) {
    json_decref(message->json);
}

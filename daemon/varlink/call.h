/* The call that a connection is serving, and the ways to answer it. A connection serves one at a
 * time, so replies come in call order. No function here calls back or frees the call. */
#pragma once

#include "daemon/buffer.h"
#include "daemon/varlink/message.h"
#include "schema/base/text.h"

#include <sys/types.h>

typedef enum {
    CALL_DONE,
    CALL_OPEN,    /* its handler is running */
    CALL_WAITING, /* to be handled again after server_retry_waiting() */
    CALL_HELD,    /* something else will answer it */
} CallState;

typedef struct {
    void (*abandoned)(void *data); /* the client has vanished; forget the call */
    void (*drained)(void *data);   /* the client has read everything; may be NULL */
    void *data;
} CallHolder;

typedef struct Call {
    CallState state;
    bool more, oneway;
    uint64_t awaited_scan; /* the handler's note to itself while the call waits; starts as 0 */
    CallHolder holder;

    /* These last as long as the connection. */
    int fd;
    uid_t uid;
    Buffer output;
    bool broken;                     /* output was lost, so the connection must close */
    void (*wake)(struct Call *call); /* has the event loop visit the connection soon */
    void *session;                   /* the handler's, released when the connection closes */
    void (*session_free)(void *session);
} Call;

/* A handler returns this after a field_*() failure, to get InvalidParameter. */
#define BAD_PARAMETER (-EBADMSG)
#define TRY_PARAMETER(read) TRY((read) < 0 ? BAD_PARAMETER : 0)

/* Each ends the call, takes `parameters` and returns 0. NULL parameters mean lack of memory. */
int call_reply(Call *call, json_t *parameters);
int call_reply_bytes(Call *call, const char *reply, size_t size);
int call_service_error(Call *call, const char *name, json_t *parameters);

/* The same for parameters that are JSON text already, which it borrows. */
int call_reply_text(Call *call, const Text *parameters);

/* Ends the call with the error for a negative errno, and failure() as its message. */
void call_fail(Call *call, int code);

/* Sends a reply that more will follow, if the client asked for those. Takes `parameters`. */
void call_stream(Call *call, json_t *parameters);

/* Whether the client has fallen behind in reading. */
bool call_congested(const Call *call);

/* Both return 0. */
int call_wait(Call *call);
int call_hold(Call *call, CallHolder holder);

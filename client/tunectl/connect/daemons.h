/* Which daemon a verb talks to, and calls to it. */
#pragma once

#include "client/tunectl/options/arguments.h"
#include "schema/protocol/wire.h"

/* LAYOUTTUNE_SOCKET overrides all of these, and --user leaves out the system's daemon. */
typedef enum {
    REACH_BOTH,    /* the user's daemon, then the system's */
    REACH_TUNING,  /* the system's if it lets this user tune, else the user's */
    REACH_SYSTEM,  /* the system's if it is installed, else the user's */
    REACH_OWN,     /* the user's, else a private one: the only place for a recording */
    REACH_KERNELS, /* those that may hold ordinary kernels, which can be none */
} Reach;

typedef struct {
    unsigned count;
    Connection *each[2];
    const char *titles[2]; /* "the system's daemon" */
} Daemons;

/* Declare it as `CLEANUP(daemons) Daemons daemons = {0};`. */
int daemons_reach(const Arguments *arguments, Reach reach, Daemons *ret);
void daemons_at_exit(Daemons *daemons);

/* Starts a private daemon, without waiting for it, if only that would have the user's results. */
bool daemons_start_private(char ret_socket[SOCKET_PATH_SIZE]);

/* For a method that answers at once. Borrows `parameters`. */
int daemon_call(Connection *daemon, const char *method, json_t *parameters, json_t **ret);

/* A listing, page by page. The second returns 1 if another page follows, which the daemon then
 * makes while the caller reads this one. */
int daemon_pages_start(Connection *daemon, const char *method, json_t *parameters);
int daemon_pages_next(Connection *daemon, const char *method, json_t *parameters, json_t **ret);

/* Appends the array `key` of every page to `all`. */
int daemon_list(Connection *daemon, const char *method, json_t *parameters, const char *key,
                json_t *all);

/* For a method that takes long: shows its progress, and returns the field `key` of each reply that
 * has one. *ret is set even if the call fails part-way. */
int daemon_follow(Connection *daemon, const char *method, json_t *parameters, const char *key,
                  json_t **ret);

/* The same, for more replies than should be held at once. */
int daemon_follow_each(Connection *daemon, const char *method, json_t *parameters, const char *key,
                       void (*take)(json_t *item, void *context), void *context);

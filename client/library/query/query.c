/* Which daemon is asked, and what happens when none answers. */
#include "client/library/query/query.h"
#include "schema/protocol/wire.h"

#include <poll.h>
#include <stdio.h>

#define RECIPE_VARIABLE "LAYOUTTUNE_RECIPE"
#define MILLISECONDS UINT64_C(1000000)
#define QUERY_NS (50 * MILLISECONDS)
#define SUBMIT_NS (250 * MILLISECONDS)
#define GREETING_NS (30000 * MILLISECONDS)
#define CANCEL_CHECK_NS (20 * MILLISECONDS)
#define NO_CANCEL_FD (-1)

typedef struct {
    unsigned count;
    const char *paths[2]; /* the user's before the system's */
    char user_path[SOCKET_PATH_SIZE];
} Sockets;

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

static void sockets_find(Sockets *ret) {
    const char *only = variable(SOCKET_VARIABLE);

    ret->count = 0;
    if (!only && user_socket_path(ret->user_path) < 0)
        ret->user_path[0] = '\0';
    if (!only)
        ret->paths[ret->count++] = ret->user_path;
    ret->paths[ret->count++] = only ? only : SYSTEM_SOCKET;
}

static int sockets_connect(const Sockets *sockets, unsigned i, uint64_t deadline_ns,
                           Connection **ret) {
    int result = connection_open(sockets->paths[i], deadline_ns, ret);

    if (result < 0 && result != -ETIMEDOUT && sockets->paths[i] == sockets->user_path)
        return connection_open_private(deadline_ns, ret);
    return result;
}

static int call(Connection *connection, const char *method, json_t *parameters,
                uint64_t deadline_ns, int cancel_fd, json_t **ret_reply) {
    TRY(connection_send(connection, method, parameters, false, deadline_ns));
    while (cancel_fd >= 0 && now_ns() + CANCEL_CHECK_NS < deadline_ns) {
        if (poll(&(struct pollfd){cancel_fd, POLLIN, 0}, 1, 0) > 0)
            return fail(ECANCELED, "tuning was cancelled");
        int result = connection_receive(connection, now_ns() + CANCEL_CHECK_NS, ret_reply);
        if (result != -ETIMEDOUT)
            return result;
    }
    return connection_receive(connection, deadline_ns, ret_reply);
}

static int take_reply(const ltune_problem *problem, const Device *device, const json_t *reply,
                      ltune_answer **ret) {
    int result = answer_from_reply(problem, device, reply, ret);

    return result < 0 ? fail(-result, "the daemon's answer does not hold here: %s", failure()) : 0;
}

static int ask_daemon(Connection *connection, const ltune_problem *problem, const Device *device,
                      uint64_t deadline_ns, ltune_answer **ret) {
    CLEANUP(text_clear) Text parameters = {0};
    json_auto_t *reply = NULL;

    query_print(&parameters, problem, device, all_stages_known(problem));
    TRY(connection_send_text(connection, "Query", &parameters, false, deadline_ns));
    TRY(connection_receive(connection, deadline_ns, &reply));
    return take_reply(problem, device, reply, ret);
}

/* The rule of thumb, with `why` as its note. */
static int fall_back(const ltune_problem *problem, const Device *device, const char *why,
                     ltune_answer **ret) {
    char note[NOTE_SIZE];

    snprintf(note, sizeof note, "%s", why);
    TRY(answer_from_default(problem, device, ret));
    answer_set_note(*ret, note);
    return 0;
}

static int query(const ltune_problem *problem, const Device *device, ltune_answer **ret) {
    CLEANUP(ltune_answer_free) ltune_answer *best = NULL;
    uint64_t deadline_ns = now_ns() + QUERY_NS;
    char why[NOTE_SIZE] = "";
    Sockets sockets;

    sockets_find(&sockets);
    for (unsigned i = 0; i < sockets.count; i++) {
        CLEANUP(connection_close) Connection *connection = NULL;
        CLEANUP(ltune_answer_free) ltune_answer *answer = NULL;

        if (sockets_connect(&sockets, i, deadline_ns, &connection) < 0)
            continue;
        if (ask_daemon(connection, problem, device, deadline_ns, &answer) < 0) {
            snprintf(why, sizeof why, "%s", failure());
        } else if (!best || ltune_answer_source(answer) < ltune_answer_source(best)) {
            ltune_answer_free(best);
            best = TAKE(answer);
            if (ltune_answer_source(best) == LTUNE_MEASURED)
                break;
        }
    }
    if (best) {
        *ret = TAKE(best);
        return 0;
    }
    if (!why[0])
        snprintf(why, sizeof why, "%s; start layouttuned for measured answers", failure());
    return fall_back(problem, device, why, ret);
}

/* Source is code that the daemon runs, so it goes only where the caller may tune. */
static int check_may_tune(Connection *connection, const char *path, uint64_t deadline_ns,
                          int cancel_fd) {
    json_auto_t *status = NULL;

    TRY(call(connection, "GetStatus", NULL, MIN(deadline_ns, now_ns() + GREETING_NS), cancel_fd,
             &status));
    if (json_is_true(json_object_get(status, "mayTune")))
        return 0;
    return fail(EPERM,
                "you may not tune on the daemon at %s; join group layouttune, or start your own "
                "with: systemctl --user start layouttune.socket",
                path);
}

/* Calls Tune on the system's daemon if that is allowed and knows the problem, else on the user's.
 * Closing the connection cancels a job that nobody else waits for. */
static int call_tune(json_t *parameters, uint64_t deadline_ns, int cancel_fd, json_t **ret_reply) {
    char why[4096] = "";
    int result = 0;
    Sockets sockets;

    if (!parameters)
        return fail_memory();
    sockets_find(&sockets);
    /* A recording is for the user's own daemon alone. */
    if (json_object_get(json_object_get(parameters, "baseline"), "recording"))
        sockets.count = 1;
    for (unsigned i = sockets.count; i-- > 0;) {
        CLEANUP(connection_close) Connection *connection = NULL;
        const char *path = sockets.paths[i];

        if (sockets_connect(&sockets, i, MIN(deadline_ns, now_ns() + GREETING_NS), &connection) < 0)
            continue;
        result = path == sockets.user_path
                     ? 0
                     : check_may_tune(connection, path, deadline_ns, cancel_fd);
        if (result == -ECANCELED)
            return result;
        if (result == 0) {
            result = call(connection, "Tune", parameters, deadline_ns, cancel_fd, ret_reply);
            if (result != -ENOENT && result != -ENODEV)
                return result;
        }
        snprintf(why, sizeof why, "%s", failure());
    }
    if (result < 0)
        return fail(-result, "%s", why);
    return fail(ECONNREFUSED, "%s; start layouttuned", failure());
}

static int tune(const ltune_problem *problem, const Device *device, int cancel_fd,
                ltune_answer **ret) {
    json_auto_t *parameters = tune_parameters(problem, device, false), *reply = NULL;

    TRY(call_tune(parameters, NO_DEADLINE, cancel_fd, &reply));
    if (take_reply(problem, device, json_object_get(reply, "answer"), ret) < 0)
        return fall_back(problem, device, failure(), ret);
    return 0;
}

static int submit(const ltune_problem *problem, const Device *device, ltune_answer **ret) {
    TRY(query(problem, device, ret));
    if (ltune_answer_source(*ret) == LTUNE_MEASURED)
        return 0;

    json_auto_t *parameters = tune_parameters(problem, device, true), *reply = NULL;
    char note[NOTE_SIZE] = "submitted for tuning";
    if (call_tune(parameters, now_ns() + SUBMIT_NS, NO_CANCEL_FD, &reply) < 0)
        snprintf(note, sizeof note, "not submitted: %s", failure());
    answer_set_note(*ret, note);
    return 0;
}

static int check_call(const ltune_problem *problem, cl_device_id id, ltune_answer **ret_answer,
                      Device *ret_device) {
    if (!problem || !ret_answer)
        return fail(EINVAL, "asking needs a problem and a place for the answer");
    return device_describe(id, NULL, ret_device);
}

typedef enum { ASK_QUERY, ASK_SUBMIT, ASK_TUNE } Ask;

static int ask_unless_pinned(Ask ask, const ltune_problem *problem, cl_device_id id, int cancel_fd,
                             ltune_answer **ret) {
    const char *pinned = variable(RECIPE_VARIABLE);
    Device device;

    TRY(check_call(problem, id, ret, &device));
    if (!pinned)
        return ask == ASK_QUERY    ? query(problem, &device, ret)
               : ask == ASK_SUBMIT ? submit(problem, &device, ret)
                                   : tune(problem, &device, cancel_fd, ret);
    TRY(fail_within("variable", RECIPE_VARIABLE,
                    answer_from_recipe(problem, &device, pinned, ret)));
    answer_set_note(*ret, "pinned by " RECIPE_VARIABLE);
    return 0;
}

int ltune_query(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer) {
    return ask_unless_pinned(ASK_QUERY, problem, device, NO_CANCEL_FD, ret_answer);
}

int ltune_submit(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer) {
    return ask_unless_pinned(ASK_SUBMIT, problem, device, NO_CANCEL_FD, ret_answer);
}

int ltune_tune(const ltune_problem *problem, cl_device_id device, ltune_answer **ret_answer) {
    return ask_unless_pinned(ASK_TUNE, problem, device, NO_CANCEL_FD, ret_answer);
}

int ltune_tune_cancellable(const ltune_problem *problem, cl_device_id device, int cancel_fd,
                           ltune_answer **ret_answer) {
    return ask_unless_pinned(ASK_TUNE, problem, device, cancel_fd, ret_answer);
}

int ltune_answer_new(const ltune_problem *problem, cl_device_id device, const char *recipe,
                     ltune_answer **ret_answer) {
    Device described;

    TRY(check_call(problem, device, ret_answer, &described));
    TRY(answer_from_recipe(problem, &described, recipe, ret_answer));
    answer_set_note(*ret_answer, recipe ? "the application's own recipe" : "plain, as asked for");
    return 0;
}

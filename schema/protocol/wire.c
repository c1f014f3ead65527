#include "schema/protocol/wire.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SERVICE_ERROR "org.varlink.service."

static const struct {
    int code;
    const char *name;
} errors[] = {
    {EINVAL, INTERFACE ".InvalidProblem"},
    {ENOENT, INTERFACE ".NotFound"},
    {ENODEV, INTERFACE ".NoDevice"},
    {EOPNOTSUPP, INTERFACE ".Unsupported"},
    {EPERM, INTERFACE ".PermissionDenied"},
    {E2BIG, INTERFACE ".LimitExceeded"},
    {EBUSY, INTERFACE ".DeviceBusy"},
    {ECANCELED, INTERFACE ".Cancelled"},
    {ENOEXEC, INTERFACE ".BadWorkload"},
    {EROFS, INTERFACE ".StoreFailed"},
    {EINVAL, SERVICE_ERROR "InvalidParameter"},
    {EOPNOTSUPP, SERVICE_ERROR "MethodNotFound"},
};

int wire_error_code(const char *qualified_name) {
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (strcmp(errors[i].name, qualified_name) == 0)
            return errors[i].code;
    return EIO;
}

const char *wire_error_name(int code) {
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == abs(code))
            return errors[i].name;
    return INTERFACE ".Failed";
}

/* The XDG specification has relative paths ignored. */
static const char *folder_variable(const char *name) {
    const char *value = secure_getenv(name);

    return value && value[0] == '/' ? value : NULL;
}

int user_state_folder(char **ret) {
    const char *state = folder_variable("XDG_STATE_HOME"), *home = folder_variable("HOME");

    if (!state && !home)
        return fail(ENOENT, "there is no folder for your results; set HOME or XDG_STATE_HOME");
    if (asprintf(ret, "%s%s/layouttune", state ? state : home, state ? "" : "/.local/state") < 0) {
        *ret = NULL;
        return fail_memory();
    }
    return 0;
}

int user_socket_path(char ret[SOCKET_PATH_SIZE]) {
    const char *runtime = folder_variable("XDG_RUNTIME_DIR");
    CLEANUP(free) char *state = NULL;

    if (!runtime)
        TRY(user_state_folder(&state));
    if (snprintf(ret, SOCKET_PATH_SIZE, "%s/%s", runtime ? runtime : state,
                 runtime ? "layouttune.socket" : "socket") >= SOCKET_PATH_SIZE)
        return fail(ENAMETOOLONG,
                    "%s is too long a path for a socket; set XDG_RUNTIME_DIR to a "
                    "shorter one",
                    runtime ? runtime : state);
    return 0;
}

struct Connection {
    int fd;
    struct sockaddr_un address;
    char *input;
    size_t capacity, length;
};

static int fail_with_errno(const Connection *connection, const char *doing) {
    int code = errno;
    char text[128];

    return fail(code, "cannot %s the daemon at %s: %s", doing, connection->address.sun_path,
                strerror_r(code, text, sizeof text));
}

/* Returns once `events` may have happened. With none it only pauses for a moment. */
static int connection_wait(const Connection *connection, short events, uint64_t deadline_ns) {
    struct pollfd watch = {.fd = connection->fd, .events = events};
    uint64_t now = now_ns();

    if (now >= deadline_ns)
        return fail(ETIMEDOUT, "the daemon at %s did not reply in time",
                    connection->address.sun_path);
    int wait_ms = events ? (int)MIN((deadline_ns - now) / 1000000 + 1, INT32_MAX) : 1;
    if (poll(&watch, events ? 1 : 0, wait_ms) < 0 && errno != EINTR)
        return fail_with_errno(connection, "wait for");
    return 0;
}

int connection_open(const char *path, uint64_t deadline_ns, Connection **ret) {
    if (!path[0] || strlen(path) >= SOCKET_PATH_SIZE)
        return fail(ENAMETOOLONG, "a socket's path has 1 to %d bytes, unlike \"%s\"",
                    SOCKET_PATH_SIZE - 1, path);
    CLEANUP(connection_close) Connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return fail_memory();
    connection->address.sun_family = AF_UNIX;
    memcpy(connection->address.sun_path, path, strlen(path) + 1);
    connection->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection->fd < 0)
        return fail_with_errno(connection, "reach");
    while (connect(connection->fd, (struct sockaddr *)&connection->address,
                   sizeof connection->address) < 0) {
        if (errno != EAGAIN)
            return fail_with_errno(connection, "reach");
        /* The backlog is full, and no event tells when it has room. */
        TRY(connection_wait(connection, 0, deadline_ns));
    }
    *ret = TAKE(connection);
    return 0;
}

int connection_open_private(uint64_t deadline_ns, Connection **ret) {
    CLEANUP(free) char *state = NULL;
    char path[PATH_MAX];

    if (user_state_folder(&state) < 0)
        return -ENOENT;
    snprintf(path, sizeof path, "%s/" PRIVATE_SOCKET_NAME, state);
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return -ENOENT;
    /* Through the descriptor, since the path may not fit a socket address. */
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int result = connection_open(path, deadline_ns, ret);
    close(fd);
    return result;
}

void connection_close(Connection *connection) {
    if (!connection)
        return;
    if (connection->fd >= 0)
        close(connection->fd);
    free(connection->input);
    free(connection);
}

int connection_send_text(Connection *connection, const char *method, const Text *parameters,
                         bool more, uint64_t deadline_ns) {
    CLEANUP(text_clear) Text call = {0};

    text_printf(&call, "{\"method\":\"" INTERFACE ".%s\"", method);
    if (parameters->size > 0)
        text_append(&call, ",\"parameters\":", parameters->bytes);
    text_append(&call, more ? ",\"more\":true}" : "}");
    if (parameters->failed || call.failed)
        return fail_memory();
    size_t size = call.size + 1;
    if (size > MAX_MESSAGE_BYTES)
        return fail(E2BIG, "the call has %zu bytes, beyond the limit of 1 MiB for a message", size);
    for (size_t sent = 0; sent < size;) {
        ssize_t n = send(connection->fd, call.bytes + sent, size - sent, MSG_NOSIGNAL);

        if (n >= 0)
            sent += (size_t)n;
        else if (errno == EPIPE)
            break; /* A daemon that hangs up may have said why: the next receive tells. */
        else if (errno == EAGAIN)
            TRY(connection_wait(connection, POLLOUT, deadline_ns));
        else
            return fail_with_errno(connection, "write to");
    }
    return 0;
}

int connection_send(Connection *connection, const char *method, json_t *parameters, bool more,
                    uint64_t deadline_ns) {
    CLEANUP(text_clear) Text text = {0};

    if (parameters)
        text_add_json(&text, json_incref(parameters));
    return connection_send_text(connection, method, &text, more, deadline_ns);
}

static int connection_grow(Connection *connection) {
    size_t capacity = MAX(connection->capacity * 2, 4096);

    if (capacity > 2 * (size_t)MAX_MESSAGE_BYTES)
        return fail(E2BIG, "the daemon's reply is beyond the limit of 1 MiB for a message");
    char *input = realloc(connection->input, capacity);
    if (!input)
        return fail_memory();
    connection->input = input;
    connection->capacity = capacity;
    return 0;
}

/* Reads until the input starts with a whole message. */
static int connection_fill(Connection *connection, uint64_t deadline_ns) {
    for (size_t searched = 0;
         searched == connection->length ||
         !memchr(connection->input + searched, 0, connection->length - searched);) {
        searched = connection->length;
        if (connection->length == connection->capacity)
            TRY(connection_grow(connection));
        TRY(connection_wait(connection, POLLIN, deadline_ns));
        ssize_t n = recv(connection->fd, connection->input + connection->length,
                         connection->capacity - connection->length, 0);
        if (n > 0)
            connection->length += (size_t)n;
        else if (n == 0 || errno == ECONNRESET)
            return fail(ECONNRESET, "the daemon at %s closed the connection",
                        connection->address.sun_path);
        else if (errno != EAGAIN)
            return fail_with_errno(connection, "read from");
    }
    return 0;
}

static int fail_with_reply(const char *name, const json_t *parameters) {
    const char *message = json_string_value(json_object_get(parameters, "message"));
    char details[256] = "";

    if (message)
        return fail(wire_error_code(name), "%s", message);
    /* What json_dumps() returns belongs to whatever allocator the application gave jansson. */
    json_dumpb(parameters, details, sizeof details - 1, JSON_COMPACT);
    return fail(wire_error_code(name), "the daemon refused the call: %s %s", name, details);
}

int connection_receive(Connection *connection, uint64_t deadline_ns, json_t **ret_parameters) {
    TRY(connection_fill(connection, deadline_ns));
    size_t size = strlen(connection->input) + 1;
    json_auto_t *reply = json_loadb(connection->input, size - 1, 0, NULL);
    connection->length -= size;
    memmove(connection->input, connection->input + size, connection->length);

    if (!json_is_object(reply))
        return fail(EPROTO, "what answers at %s does not speak Varlink",
                    connection->address.sun_path);
    json_t *parameters = json_object_get(reply, "parameters");
    const char *error = json_string_value(json_object_get(reply, "error"));
    if (error)
        return fail_with_reply(error, parameters);
    *ret_parameters = json_is_object(parameters) ? json_incref(parameters) : json_object();
    if (!*ret_parameters)
        return fail_memory();
    return json_is_true(json_object_get(reply, "continues"));
}

#include "daemon/worker.h"

#include "daemon/buffer.h"
#include "schema/protocol/wire.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define WORKER_NAME "layouttune-worker"
#define GRACE_MS 2000
#define OVERSLEPT_MS 1000

struct Worker {
    uv_process_t process;
    uv_pipe_t requests, replies;
    uv_timer_t deadline;
    uv_write_t write;
    unsigned open_handles;

    WorkerOwner owner;
    Buffer unsent, sending, received;
    uint64_t silence_ms, due_ms;
    bool dismissed, killed, ended;
    char cause[128];
};

/* Beside this program's own place: in an install tree, wherever that is now, or in a build tree. */
static int worker_find(char ret[PATH_MAX]) {
    static const char *const folders[] = {LIBEXEC_FROM_BINDIR, "../tuner"};
    char self[PATH_MAX];

    if (uv_exepath(self, &(size_t){sizeof self}) < 0)
        return fail(EIO, "cannot find " WORKER_NAME " without /proc; mount it");
    const char *home = dirname(self);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        snprintf(ret, PATH_MAX, "%s/%s/" WORKER_NAME, home, folders[i]);
        if (access(ret, X_OK) == 0)
            return 0;
    }
    return fail(EIO, "%s/%s/" WORKER_NAME " is missing; install layouttune again", home,
                folders[0]);
}

static void on_handle_closed(uv_handle_t *handle) {
    Worker *worker = handle->data;

    if (--worker->open_handles > 0)
        return;
    buffer_clear(&worker->unsent);
    buffer_clear(&worker->sending);
    buffer_clear(&worker->received);
    free(worker);
}

static void close_handle(void *handle) {
    if (!uv_is_closing(handle))
        uv_close(handle, on_handle_closed);
}

static void close_channels(Worker *worker) {
    close_handle(&worker->requests);
    close_handle(&worker->replies);
    close_handle(&worker->deadline);
}

static void worker_end(Worker *worker) {
    if (worker->ended)
        return;
    worker->ended = true;
    close_channels(worker);
    worker->owner.ended(worker->owner.data, worker->cause);
}

static void on_deadline(uv_timer_t *timer);

static void deadline_set(Worker *worker, uint64_t wait_ms) {
    worker->due_ms = uv_now(worker->deadline.loop) + wait_ms;
    uv_timer_start(&worker->deadline, on_deadline, wait_ms, 0);
}

static void on_deadline(uv_timer_t *timer) {
    Worker *worker = timer->data;

    if (worker->killed) {
        /* It is stuck in the kernel. Its handle stays, to reap it whenever it does die. */
        uv_unref((uv_handle_t *)&worker->process);
        worker_end(worker);
        return;
    }
    /* The daemon itself was stopped, as in a suspended batch job, so the silence proves nothing. */
    if (!worker->dismissed && uv_now(timer->loop) > worker->due_ms + OVERSLEPT_MS) {
        deadline_set(worker, worker->silence_ms);
        return;
    }
    snprintf(worker->cause, sizeof worker->cause, "hung (no reply for %" PRIu64 " ms)",
             worker->silence_ms);
    worker_kill(worker);
}

void worker_kill(Worker *worker) {
    if (worker->killed)
        return;
    worker->killed = worker->dismissed = true;
    /* The whole group, since drivers run compilers as child processes. */
    kill(-worker->process.pid, SIGKILL);
    deadline_set(worker, GRACE_MS);
}

void worker_dismiss(Worker *worker) {
    if (worker->dismissed)
        return;
    worker->dismissed = true;
    close_handle(&worker->requests);
    deadline_set(worker, GRACE_MS);
}

static void worker_give_up(Worker *worker, const char *cause) {
    snprintf(worker->cause, sizeof worker->cause, "%s", cause);
    worker_kill(worker);
}

static void worker_receive(Worker *worker, const char *bytes, size_t size) {
    Buffer *received = &worker->received;
    const char *end;

    if (worker->dismissed)
        return;
    if (received->size > MAX_MESSAGE_BYTES || buffer_append(received, bytes, size) < 0)
        worker_give_up(worker, "sent a reply that is too long");
    while (!worker->dismissed && received->size > 0 &&
           (end = memchr(buffer_bytes(received), '\n', received->size))) {
        size_t length = (size_t)(end - buffer_bytes(received));
        json_auto_t *message = json_loadb(buffer_bytes(received), length, 0, NULL);

        buffer_consume(received, length + 1);
        deadline_set(worker, worker->silence_ms);
        if (json_is_object(message))
            worker->owner.message(worker->owner.data, message);
        else
            worker_give_up(worker, "sent a reply that is not JSON");
    }
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *ret) {
    static char bytes[65536];

    (void)handle, (void)suggested;
    *ret = uv_buf_init(bytes, sizeof bytes);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *bytes) {
    if (size > 0)
        worker_receive(stream->data, bytes->base, (size_t)size);
    else if (size < 0)
        uv_read_stop(stream);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal) {
    Worker *worker = process->data;
    char bytes[4096];
    ssize_t size;
    int fd;

    /* Its last lines say which candidate it died of, and may not have been read yet. */
    if (uv_fileno((uv_handle_t *)&worker->replies, &fd) == 0)
        while ((size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
            worker_receive(worker, bytes, (size_t)size);

    if (!worker->cause[0] && signal)
        snprintf(worker->cause, sizeof worker->cause, "crashed (%s)", strsignal(signal));
    else if (!worker->cause[0])
        snprintf(worker->cause, sizeof worker->cause, "exited with status %" PRId64, status);
    close_handle(process);
    worker_end(worker);
}

int worker_start(uv_loop_t *loop, const char *library, WorkerOwner owner, Worker **ret) {
    char program[PATH_MAX];

    TRY(worker_find(program));
    Worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return fail_memory();
    worker->owner = owner;
    uv_pipe_init(loop, &worker->requests, false);
    uv_pipe_init(loop, &worker->replies, false);
    uv_timer_init(loop, &worker->deadline);
    worker->process.data = worker->requests.data = worker->replies.data = worker;
    worker->deadline.data = worker->write.data = worker;
    worker->open_handles = 4;

    uv_stdio_container_t stdio[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&worker->requests},
        {UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&worker->replies},
        {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    uv_process_options_t options = {
        .file = program,
        .args = (char *[]){program, "--driver", (char *)library, NULL},
        .flags = UV_PROCESS_DETACHED, /* a process group of its own */
        .stdio = stdio,
        .stdio_count = COUNT_OF(stdio),
        .exit_cb = on_process_exit,
    };
    int r = uv_spawn(loop, &worker->process, &options);
    if (r < 0) {
        close_handle(&worker->process);
        close_channels(worker);
        return fail(EIO, "cannot start %s: %s", program, uv_strerror(r));
    }
    uv_read_start((uv_stream_t *)&worker->replies, on_allocate, on_read);
    *ret = worker;
    return 0;
}

static void worker_flush(Worker *worker);

/* A failed write needs no handling: the worker has died, and its exit tells how. */
static void on_written(uv_write_t *write, int status) {
    Worker *worker = write->data;

    buffer_clear(&worker->sending);
    if (status == 0)
        worker_flush(worker);
}

static void worker_flush(Worker *worker) {
    if (worker->dismissed || worker->ended || worker->sending.size > 0 || worker->unsent.size == 0)
        return;
    worker->sending = worker->unsent;
    worker->unsent = (Buffer){0};
    uv_buf_t bytes = uv_buf_init(buffer_bytes(&worker->sending), (unsigned)worker->sending.size);
    uv_write(&worker->write, (uv_stream_t *)&worker->requests, &bytes, 1, on_written);
}

void worker_send(Worker *worker, json_t *request, uint64_t silence_ms) {
    worker->silence_ms = silence_ms;
    deadline_set(worker, silence_ms);
    if (request && buffer_append_json(&worker->unsent, request, '\n') == 0)
        worker_flush(worker);
    else
        worker_give_up(worker, "got no request for lack of memory");
    json_decref(request);
}

int worker_message_error(const json_t *message) {
    const char *name, *text;

    if (json_unpack((json_t *)message, "{s:{s:s,s:s}}", "error", "name", &name, "message", &text))
        return 0;
    return fail(abs(wire_error_code(name)), "%s", text);
}

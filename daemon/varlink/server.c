#include "daemon/varlink/server.h"

#include "daemon/log.h"
#include "schema/protocol/wire.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CONNECTIONS 4096
#define SPARE_FDS 128            /* for workers, the store and refusals */
#define MAX_REFUSED 32           /* kept open so that their clients can read why */
#define MAX_BUFFERED (16U << 20) /* half messages and unread replies, over all connections */

/* So that neither one client nor a rush of new ones keeps the event loop from the rest. */
#define READ_BYTES 16384
#define TURN_NS 1000000
#define ACCEPTS_PER_TURN 32

/* epoll reports a hang-up whatever is asked for, and nothing sends priority data. */
#define ONLY_HANG_UP UV_PRIORITIZED

typedef struct User {
    LIST_ENTRY(User) link;
    LIST_HEAD(, Client) clients;
    uid_t uid;
    unsigned connections;
    size_t buffered_bytes;
} User;

typedef struct Client {
    Call call; /* first, so that it leads back to its client */
    LIST_ENTRY(Client) link;
    Server *server;
    User *user;
    uv_poll_t poll; /* its data is NULL until the client first has to be waited for */
    int polled_events;
    Framer input;
    size_t buffered_bytes;
    bool input_ended, refused, woken;
} Client;

static void client_account(Client *client) {
    size_t bytes = client->input.bytes.capacity + client->call.output.capacity;

    client->user->buffered_bytes += bytes - client->buffered_bytes;
    client->server->buffered_bytes += bytes - client->buffered_bytes;
    client->buffered_bytes = bytes;
}

static void on_client_closed(uv_handle_t *handle) {
    free(handle->data);
}

static void client_close(Client *client) {
    Call *call = &client->call;
    int fd = call->fd;

    if (call->state == CALL_HELD)
        call->holder.abandoned(call->holder.data);
    if (call->session)
        call->session_free(call->session);
    buffer_clear(&client->input.bytes);
    buffer_clear(&call->output);
    client_account(client);

    LIST_REMOVE(client, link);
    client->server->connections--;
    if (--client->user->connections == 0) {
        LIST_REMOVE(client->user, link);
        free(client->user);
    }
    if (client->poll.data)
        uv_close((uv_handle_t *)&client->poll, on_client_closed);
    else
        free(client);
    close(fd);
}

static void client_write(Client *client) {
    Buffer *output = &client->call.output;

    if (output->size == 0)
        return;
    ssize_t sent =
        send(client->call.fd, buffer_bytes(output), output->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0)
        buffer_consume(output, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        client->call.broken = true;
}

static void client_read(Client *client) {
    char bytes[READ_BYTES];
    ssize_t size = recv(client->call.fd, bytes, sizeof bytes, MSG_DONTWAIT);

    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        client->input_ended = true;
    else if (size > 0 && !client->refused && framer_feed(&client->input, bytes, (size_t)size) < 0)
        client->call.broken = true;
}

/* Whether the client's next call can be taken on. */
static bool client_ready(const Client *client) {
    const Call *call = &client->call;

    return call->state == CALL_DONE && !call->broken && !call_congested(call);
}

/* Returns false if there is no whole message. */
static bool client_serve_one(Client *client) {
    Call *call = &client->call;
    const char *text = NULL;
    size_t size = 0;
    int r = framer_peek(&client->input, &text, &size);

    if (r == 0)
        return false;
    call->state = CALL_OPEN;
    call->more = call->oneway = false;
    if (r > 0) {
        r = client->server->handler(client->server->data, call, text, size);
        if (call->state == CALL_WAITING)
            return true;
        framer_pop(&client->input);
    }
    call->awaited_scan = 0;
    if (r < 0)
        call_fail(call, r);
    return true;
}

static bool client_hung_up(const Client *client) {
    struct pollfd state = {.fd = client->call.fd};

    return poll(&state, 1, 0) > 0;
}

static void on_client_event(uv_poll_t *poll, int status, int events);

static int client_watch(Client *client, int events) {
    if (!client->poll.data) {
        TRY(uv_poll_init(client->server->listening.loop, &client->poll, client->call.fd));
        client->poll.data = client;
    }
    if (events == client->polled_events)
        return 0;
    client->polled_events = events;
    return uv_poll_start(&client->poll, events, on_client_event);
}

/* A socket is writable unless its client has stopped reading, and then nothing is urgent. */
static void client_wake(Call *call) {
    Client *client = (Client *)call;

    client->woken = true;
    client_watch(client, UV_WRITABLE);
}

/* The events to wait for, or a negative number to close. */
static int client_next_events(const Client *client, bool starved) {
    const Call *call = &client->call;
    /* Reading ahead lets a client send a whole batch of calls before it reads any reply. */
    bool has_room = !client->input_ended && client->input.bytes.size <= MAX_MESSAGE_BYTES;
    int reading = has_room ? UV_READABLE : 0;

    if (call->output.size > 0 || (call->state == CALL_DONE && !starved))
        return reading | UV_WRITABLE;
    if (call->state == CALL_DONE)
        return client->input_ended ? -1 : UV_READABLE;
    /* A client that has only shut down its writing side still wants the reply. */
    if (client_hung_up(client))
        return call->oneway ? 0 : -1;
    return reading | (client->woken ? UV_WRITABLE : ONLY_HANG_UP);
}

/* Does one turn's work, and returns client_next_events(). */
static int client_step(Client *client, bool readable) {
    Call *call = &client->call;
    bool starved = false;

    if (readable)
        client_read(client);
    for (uint64_t end_ns = now_ns() + TURN_NS; client_ready(client) && !starved;) {
        starved = !client_serve_one(client);
        if (client->input.bytes.size > 0 && now_ns() > end_ns)
            break;
    }
    client_write(client);
    if (call->broken)
        return -1;
    client->woken = false;
    if (call->state == CALL_HELD && call->output.size == 0 && call->holder.drained)
        call->holder.drained(call->holder.data);

    return client_next_events(client, starved);
}

/* The user who holds the most loses their largest connection. */
static void server_shed(Server *server) {
    User *user, *greediest = LIST_FIRST(&server->users);
    LIST_FOREACH (user, &server->users, link)
        if (user->buffered_bytes > greediest->buffered_bytes)
            greediest = user;

    Client *client, *largest = LIST_FIRST(&greediest->clients);
    LIST_FOREACH (client, &greediest->clients, link)
        if (client->buffered_bytes > largest->buffered_bytes)
            largest = client;

    if (largest->call.state != CALL_HELD) {
        largest->call.oneway = false;
        call_fail(&largest->call, fail(E2BIG,
                                       "unfinished messages and unread replies are limited "
                                       "to %u MiB in all",
                                       MAX_BUFFERED >> 20));
        client_write(largest);
    }
    client_close(largest);
}

static void client_run(Client *client, bool readable) {
    Server *server = client->server;
    int events = client_step(client, readable);

    /* Most clients hang up after one reply, and to watch a socket takes several system calls. */
    if (events == UV_READABLE && !client->poll.data)
        events = client_step(client, true);
    client_account(client);
    if (events < 0 || client_watch(client, events) < 0)
        client_close(client);
    if (server->buffered_bytes > MAX_BUFFERED)
        server_shed(server);
}

static void on_client_event(uv_poll_t *poll, int status, int events) {
    Client *client = poll->data;

    if (status < 0)
        client_close(client);
    else
        client_run(client, events & UV_READABLE);
}

static User *server_user(Server *server, uid_t uid) {
    User *user;

    LIST_FOREACH (user, &server->users, link)
        if (user->uid == uid)
            return user;
    user = calloc(1, sizeof *user);
    if (user) {
        user->uid = uid;
        LIST_INSERT_HEAD(&server->users, user, link);
    }
    return user;
}

static int client_admit(const Client *client, unsigned allowance) {
    const Server *server = client->server;

    if (client->user->connections > MAX_CONNECTIONS_PER_USER + allowance)
        return fail(E2BIG, "each user is limited to %d connections; close some",
                    MAX_CONNECTIONS_PER_USER);
    if (server->connections > server->max_connections + allowance)
        return fail(E2BIG, "the daemon is limited to %u connections; try again later",
                    server->max_connections);
    return 0;
}

static void server_add_client(Server *server, int fd) {
    struct ucred peer;
    User *user = NULL;

    Client *client = malloc(sizeof *client);
    if (client && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0)
        user = server_user(server, peer.uid);
    if (!user) {
        free(client);
        close(fd);
        return;
    }
    *client = (Client){
        .server = server, .user = user, .call = {.fd = fd, .uid = peer.uid, .wake = client_wake}};
    LIST_INSERT_HEAD(&user->clients, client, link);
    user->connections++;
    server->connections++;

    int r = client_admit(client, 0);
    if (r < 0) {
        client->refused = true;
        client->input_ended = client_admit(client, MAX_REFUSED) < 0;
        call_fail(&client->call, r);
        client_write(client);
        shutdown(fd, SHUT_WR);
    }
    /* The call has usually arrived already, so it is answered before anything is polled. */
    client_run(client, true);
}

static void on_connection(uv_poll_t *listening, int status, int events) {
    Server *server = listening->data;

    (void)status, (void)events;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC);

        if (fd < 0)
            break;
        server_add_client(server, fd);
    }
}

static unsigned raise_connection_limit(void) {
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, MAX_CONNECTIONS + SPARE_FDS));
    setrlimit(RLIMIT_NOFILE, &files);
    return MIN(files.rlim_cur - MIN(files.rlim_cur * 3 / 4, SPARE_FDS), MAX_CONNECTIONS);
}

int server_start(Server *server, uv_loop_t *loop, int fd, CallHandler *handler, void *data) {
    *server = (Server){
        .fd = fd, .handler = handler, .data = data, .max_connections = raise_connection_limit()};
    if (server->max_connections < MAX_CONNECTIONS)
        log_line("the limit on open files leaves room for %u connections", server->max_connections);

    int r = uv_poll_init(loop, &server->listening, fd);
    if (r < 0)
        return fail(-r, "cannot watch the socket: %s", uv_strerror(r));
    server->listening.data = server;
    return uv_poll_start(&server->listening, UV_READABLE, on_connection);
}

void server_stop(Server *server) {
    uv_close((uv_handle_t *)&server->listening, NULL);
    while (!LIST_EMPTY(&server->users)) {
        Client *client = LIST_FIRST(&LIST_FIRST(&server->users)->clients);

        client_write(client);
        client_close(client);
    }
}

void server_retry_waiting(Server *server) {
    User *user;
    Client *client;

    LIST_FOREACH (user, &server->users, link)
        LIST_FOREACH (client, &user->clients, link)
            if (client->call.state == CALL_WAITING) {
                client->call.state = CALL_DONE;
                client_wake(&client->call);
            }
}

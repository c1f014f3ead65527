/* Times connect, call, reply and close. Each line of standard input is a socket's path, a tab and a
 * message. Each line of output is the nanoseconds taken, a tab and the reply.
 * In place of a path, "library" times ltune_query() for the problem in the message instead, on the
 * device that LAYOUTTUNE_TEST_DEVICE names.
 * With --echo PATH it is instead the least that a server can be. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/layouttune.h"
#include "schema/model/problem.h"
#include "tests/support/device.h"

static char received[1 << 16];

static struct sockaddr_un address_of(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

/* The size of the message with its NUL, or 0 if the peer hung up first. */
static size_t receive(int fd) {
    size_t size = 0;

    while (size == 0 || received[size - 1] != '\0') {
        ssize_t got = read(fd, received + size, sizeof received - size);
        if (got <= 0)
            return 0;
        size += got;
    }
    return size;
}

static void serve_echo(const char *path) {
    struct sockaddr_un address = address_of(path);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);

    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 16) < 0)
        err(1, "%s", path);
    if (puts("ready") < 0 || fflush(stdout) != 0)
        err(1, "standard output");
    for (;;) {
        int fd = accept(listener, NULL, NULL);
        size_t size = receive(fd);
        if (send(fd, received, size, MSG_NOSIGNAL) < 0)
            err(1, "echo");
        close(fd);
    }
}

static uint64_t round_trip_ns(const char *path, const char *message) {
    struct sockaddr_un address = address_of(path);
    size_t size = strlen(message) + 1;
    uint64_t start = now_ns();
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        send(fd, message, size, MSG_NOSIGNAL) < 0 || receive(fd) == 0)
        err(1, "no reply from %s", path);
    close(fd);
    return now_ns() - start;
}

static uint64_t library_ns(const char *message) {
    static TestDevice device;
    json_auto_t *call = json_loads(message, 0, NULL);
    ltune_problem *problem;
    ltune_answer *answer;
    Problem asked;

    if ((!device.id && test_device_open(&device) < 0) ||
        problem_from_json(json_object_get(json_object_get(call, "parameters"), "problem"), &asked) <
            0 ||
        ltune_problem_new(asked.pattern, (ltune_type)asked.format.type, asked.format.channels,
                          asked.format.shape.rank, asked.format.shape.extent, &problem) < 0 ||
        ltune_problem_set_storages(problem, asked.accept.storages) < 0 ||
        ltune_problem_set_vector_widths(problem, asked.accept.vector_widths) < 0)
        errx(1, "%s", ltune_error());
    uint64_t start = now_ns();
    if (ltune_query(problem, device.id, &answer) < 0)
        errx(1, "%s", ltune_error());
    uint64_t ns = now_ns() - start;

    snprintf(received, sizeof received, "{\"parameters\":{\"source\":\"%s\"}}",
             source_names.names[ltune_answer_source(answer)]);
    ltune_answer_free(answer);
    ltune_problem_free(problem);
    return ns;
}

int main(int argc, char **argv) {
    char path[108], message[4096];

    if (argc == 3 && strcmp(argv[1], "--echo") == 0)
        serve_echo(argv[2]);
    while (scanf(" %107[^\t]\t%4095[^\n]", path, message) == 2) {
        unsigned long long ns =
            strcmp(path, "library") == 0 ? library_ns(message) : round_trip_ns(path, message);
        printf("%llu\t%s\n", ns, received);
    }
    return 0;
}

#include "client/variant/rewriter.h"

#include "client/variant/folders.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REWRITER_NAME "layouttune-rewrite"
#define DEADLINE_SECONDS 30
#define MAX_REPLY_BYTES (256 << 20)

static char rewriter_path[PATH_MAX];

/* The file that holds this code: the layer, or else the program. */
static bool own_path_find(char ret[PATH_MAX]) {
    Dl_info own, program;

    if (!dladdr(rewriter_path, &own) || !dladdr((void *)getauxval(AT_PHDR), &program))
        return false;
    return realpath(own.dli_fbase == program.dli_fbase ? "/proc/self/exe" : own.dli_fname, ret);
}

/* In an install tree, wherever that is now, or in a build tree. */
static void rewriter_find(void) {
    static const char *const folders[] = {".", LIBEXEC_FROM_LAYER, LIBEXEC_FROM_BIN, "rewrite",
                                          "../../tuner/rewrite"};
    char own[PATH_MAX];
    const char *home = own_path_find(own) ? dirname(own) : NULL;

    for (size_t i = 0; home && i < COUNT_OF(folders); i++) {
        snprintf(rewriter_path, PATH_MAX, "%s/%s/" REWRITER_NAME, home, folders[i]);
        if (access(rewriter_path, X_OK) == 0)
            return;
    }
    snprintf(rewriter_path, PATH_MAX, LIBEXEC "/" REWRITER_NAME);
}

int rewriter_identify(uint64_t *ret) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat file;

    pthread_once(&once, rewriter_find);
    if (stat(rewriter_path, &file) < 0)
        return fail(ENOENT, "%s is missing; install layouttune again", rewriter_path);
    const int64_t facts[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
    *ret = hash_bytes(HASH_START, facts, sizeof facts);
    return 0;
}

static void close_at_exit(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

/* An application may have closed its standard streams, whose numbers the child needs. */
static int above_streams(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return higher;
}

/* What is preloaded into an application is not meant for the rewriter. */
static char **environment_copy(void) {
    size_t count = 0, kept = 0;

    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
            copy[kept++] = environ[i];
    return copy;
}

static int rewriter_start(int input, int output, pid_t *ret) {
    CLEANUP(free) char **environment = environment_copy();
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    if (!environment)
        return fail_memory();
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int error = posix_spawn(ret, rewriter_path, &actions, &attributes,
                            (char *[]){rewriter_path, NULL}, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? fail(EIO, "starting %s: %s", rewriter_path, strerror(error)) : 0;
}

/* Reads until the child closes its end, which it does by ending. */
static int reply_read(int fd, FILE *reply) {
    uint64_t deadline_ms = now_ns() / 1000000 + DEADLINE_SECONDS * UINT64_C(1000);
    char bytes[16384];

    for (size_t total = 0; total < MAX_REPLY_BYTES;) {
        uint64_t now_ms = now_ns() / 1000000;

        if (now_ms >= deadline_ms)
            return fail(ENOTSUP, "the parser did not finish within %d s", DEADLINE_SECONDS);
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)(deadline_ms - now_ms)) <= 0)
            continue;
        ssize_t count = read(fd, bytes, sizeof bytes);
        if (count == 0)
            return 0;
        if (count < 0 && errno != EINTR)
            return fail(EIO, "reading from " REWRITER_NAME ": %s", strerror(errno));
        if (count > 0 && fwrite(bytes, 1, (size_t)count, reply) != (size_t)count)
            return fail_memory();
        total += (size_t)MAX(count, 0);
    }
    return fail(ENOTSUP, "the rewritten source is too large");
}

static int reply_await(pid_t child, int fd, json_t **ret) {
    CLEANUP(free) char *text = NULL;
    size_t size = 0;
    int status = 0;
    FILE *stream = open_memstream(&text, &size);
    int r = stream ? reply_read(fd, stream) : fail_memory();

    if (stream)
        fclose(stream);
    if (r < 0)
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    TRY(r);
    *ret = json_loadb(text, size, 0, NULL);
    if (*ret)
        return 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        return fail(ENOENT, "%s does not start; it needs libclang", rewriter_path);
    return fail(ENOTSUP, "the parser crashed on this source");
}

int rewriter_ask(const json_t *request, json_t **ret_reply) {
    uint64_t identity;
    int ends[2];
    pid_t child;

    TRY(rewriter_identify(&identity));
    /* A file, since writing to a pipe could raise SIGPIPE. */
    CLEANUP(close) int input = above_streams(memfd_create("request", MFD_CLOEXEC));
    CLEANUP(free) char *text = json_dumps(request, JSON_COMPACT);
    if (!text)
        return fail_memory();
    if (input < 0 || pwrite(input, text, strlen(text), 0) != (ssize_t)strlen(text) ||
        pipe2(ends, O_CLOEXEC) < 0)
        return fail(EIO, "starting " REWRITER_NAME ": %s", strerror(errno));

    CLEANUP(close) int from_child = above_streams(ends[0]);
    int to_parent = above_streams(ends[1]);
    int r = from_child < 0 || to_parent < 0
                ? fail(EIO, "starting " REWRITER_NAME ": %s", strerror(errno))
                : rewriter_start(input, to_parent, &child);
    close_at_exit(&to_parent);
    TRY(r);
    return reply_await(child, from_child, ret_reply);
}

#include "client/tunectl/connect/private.h"

#include "client/tunectl/print/terminal.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TIMEOUT_NS UINT64_C(60000000000)

static struct {
    pid_t pid;  /* 0 if another command started it */
    int folder; /* the state folder; locked while a command looks for the daemon or starts it */
    int users;  /* locked shared by each command, and exclusively to stop the daemon */
    int log;    /* the daemon's output, shown only if it does not start */
} state;

static int program_find(char ret[PATH_MAX]) {
    static const char *const places[] = {"layouttuned", "../../daemon/layouttuned"};
    CLEANUP(free) char *self = realpath("/proc/self/exe", NULL);

    if (!self)
        return fail(EIO, "cannot find tunectl's own file: %s", strerror(errno));
    const char *folder = dirname(self);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(ret, PATH_MAX, "%s/%s", folder, places[i]);
        if (access(ret, X_OK) == 0)
            return 0;
    }
    return fail(ENOENT, "no daemon is running and %s/%s is missing; install layouttuned", folder,
                places[0]);
}

static void folder_make(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static int daemon_spawn(const char *socket, const char *database) {
    char program[PATH_MAX];
    pid_t parent = getpid();

    TRY(program_find(program));
    state.log = memfd_create("log", MFD_CLOEXEC);
    pid_t pid = state.log < 0 ? -1 : fork();
    if (pid < 0)
        return fail(EIO, "cannot start %s: %s", program, strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(state.log, STDOUT_FILENO);
        dup2(state.log, STDERR_FILENO);
        /* Opened anew under the same number, so that the daemon does not hold our lock. */
        dup2(openat(state.folder, ".", O_PATH | O_CLOEXEC), state.folder);
        if (getppid() == parent)
            execl(program, program, "--socket", socket, "--database", database, "--policy",
                  "manual", NULL);
        perror(program);
        _exit(EXIT_FAILURE);
    }
    state.pid = pid;
    return 0;
}

static int daemon_await(const char *socket, Connection **ret) {
    uint64_t deadline = now_ns() + START_TIMEOUT_NS;

    while (connection_open(socket, deadline, ret) < 0) {
        if (waitpid(state.pid, NULL, WNOHANG) == state.pid) {
            char log[2048];
            ssize_t size = pread(state.log, log, sizeof log, 0);

            state.pid = 0;
            return fail(EIO, "the private daemon did not start: %.*s", (int)MAX(size - 1, 0), log);
        }
        if (now_ns() > deadline)
            return fail(ETIMEDOUT, "the private daemon does not answer: %s", failure());
        usleep(5000);
    }
    return 0;
}

int private_daemon_connect(Connection **ret) {
    CLEANUP(free) char *folder = NULL;
    char database[PATH_MAX];

    TRY(user_state_folder(&folder));
    folder_make(folder);
    snprintf(database, sizeof database, "%s/results.db", folder);
    state.folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (state.folder >= 0)
        state.users = openat(state.folder, "private.users", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (state.folder < 0 || state.users < 0)
        return fail(EIO, "cannot keep results in %s: %s; set XDG_STATE_HOME to a writable folder",
                    folder, strerror(errno));

    /* Named through the descriptor, because the folder's path may not fit a socket address. */
    Phrase socket = phrase("/proc/self/fd/%d/private.socket", state.folder);

    print_notice("no service is installed; running a private daemon on %s", database);
    flock(state.users, LOCK_SH);
    flock(state.folder, LOCK_EX);
    if (connection_open(socket.text, now_ns() + START_TIMEOUT_NS, ret) < 0) {
        TRY(daemon_spawn(socket.text, database));
        TRY(daemon_await(socket.text, ret));
    }
    flock(state.folder, LOCK_UN);
    return 0;
}

void private_daemon_stop(void) {
    if (!state.pid)
        return;
    flock(state.folder, LOCK_UN);
    /* A command that shares the daemon may be waiting for the other end of a pipe from us. */
    fflush(stdout);
    dup2(state.log, STDOUT_FILENO);
    dup2(state.log, STDIN_FILENO);
    if (flock(state.users, LOCK_EX | LOCK_NB) < 0) {
        print_notice("waiting for another tunectl that uses this private daemon");
        flock(state.users, LOCK_EX);
    }
    kill(state.pid, SIGTERM);
    waitpid(state.pid, NULL, 0);
}

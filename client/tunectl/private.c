#include "client/tunectl/private.h"

#include "client/tunectl/terminal.h"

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

struct PrivateDaemon {
    pid_t pid;  /* 0 if another command started it */
    int folder; /* the state folder; locked while a command looks for the daemon or starts it */
    int users;  /* locked shared by each command, and exclusively to stop the daemon */
    int log;    /* the daemon's output, shown only if it does not start */
};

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

static int daemon_spawn(PrivateDaemon *daemon, const char *socket, const char *database) {
    char program[PATH_MAX];
    pid_t parent = getpid();

    TRY(program_find(program));
    daemon->log = memfd_create("log", MFD_CLOEXEC);
    pid_t pid = daemon->log < 0 ? -1 : fork();
    if (pid < 0)
        return fail(EIO, "cannot start %s: %s", program, strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(daemon->log, STDOUT_FILENO);
        dup2(daemon->log, STDERR_FILENO);
        /* Opened anew under the same number, so that the daemon does not hold our lock. */
        dup2(openat(daemon->folder, ".", O_PATH | O_CLOEXEC), daemon->folder);
        if (getppid() == parent)
            execl(program, program, "--socket", socket, "--database", database, "--policy",
                  "manual", NULL);
        perror(program);
        _exit(EXIT_FAILURE);
    }
    daemon->pid = pid;
    return 0;
}

static int daemon_await(PrivateDaemon *daemon, const char *socket, Connection **ret) {
    uint64_t deadline = now_ns() + START_TIMEOUT_NS;

    while (connection_open(socket, deadline, ret) < 0) {
        if (waitpid(daemon->pid, NULL, WNOHANG) == daemon->pid) {
            char log[2048];
            ssize_t size = pread(daemon->log, log, sizeof log, 0);

            daemon->pid = 0;
            return fail(EIO, "the private daemon did not start: %.*s", (int)MAX(size - 1, 0), log);
        }
        if (now_ns() > deadline)
            return fail(ETIMEDOUT, "the private daemon does not answer: %s", failure());
        usleep(5000);
    }
    return 0;
}

int private_daemon_start(PrivateDaemon **ret, Connection **ret_connection) {
    CLEANUP(free) char *folder = NULL;
    CLEANUP(private_daemon_stop) PrivateDaemon *daemon = allocated(malloc(sizeof *daemon));
    char database[PATH_MAX];

    *daemon = (PrivateDaemon){.folder = -1, .users = -1, .log = -1};
    TRY(user_state_folder(&folder));
    folder_make(folder);
    snprintf(database, sizeof database, "%s/results.db", folder);
    daemon->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (daemon->folder >= 0)
        daemon->users = openat(daemon->folder, "private.users", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (daemon->users < 0)
        return fail(EIO, "cannot keep results in %s: %s; set XDG_STATE_HOME to a writable folder",
                    folder, strerror(errno));

    /* Named through the descriptor, because the folder's path may not fit a socket address. */
    Phrase socket = phrase("/proc/self/fd/%d/private.socket", daemon->folder);

    print_notice("no service is installed; running a private daemon on %s", database);
    flock(daemon->users, LOCK_SH);
    flock(daemon->folder, LOCK_EX);
    if (connection_open(socket.text, now_ns() + START_TIMEOUT_NS, ret_connection) < 0) {
        TRY(daemon_spawn(daemon, socket.text, database));
        TRY(daemon_await(daemon, socket.text, ret_connection));
    }
    flock(daemon->folder, LOCK_UN);
    *ret = TAKE(daemon);
    return 0;
}

void private_daemon_stop(PrivateDaemon *daemon) {
    close(daemon->folder);
    if (daemon->pid) {
        /* A command that shares the daemon may be waiting for the end of our output. */
        if (fflush(stdout) == 0)
            dup2(daemon->log, STDOUT_FILENO);
        if (flock(daemon->users, LOCK_EX | LOCK_NB) < 0) {
            print_notice("waiting for another tunectl that uses this private daemon");
            flock(daemon->users, LOCK_EX);
        }
        kill(daemon->pid, SIGTERM);
        waitpid(daemon->pid, NULL, 0);
    }
    close(daemon->users);
    close(daemon->log);
    free(daemon);
}

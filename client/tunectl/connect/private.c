#include "client/tunectl/connect/private.h"

#include "client/tunectl/print/terminal.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define USERS_NAME "private.users" /* the wheel's _bundle.py locks it too */
#define DATABASE_NAME "results.db"
#define START_TIMEOUT_NS UINT64_C(60000000000)
#define STOP_TIMEOUT_SECONDS 30
#define POLL_MICROSECONDS 300

/* Where socket activation puts the listener, and the keeper's other descriptor. */
enum { LISTENER_FD = 3, FOLDER_FD, FIRST_UNUSED_FD };

static struct {
    int folder; /* the state folder; locked while a command looks for the daemon or starts it */
    int users;  /* locked shared by each command, and exclusively to stop the daemon */
    int log;    /* the daemon's output, shown only if it does not start */
    char socket[SOCKET_PATH_SIZE];
} state = {-1, -1, -1, ""};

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

static int lock_take(int fd, int kind, uint64_t deadline_ns) {
    while (flock(fd, kind | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        if (now_ns() > deadline_ns)
            return fail(ETIMEDOUT, "an earlier private daemon is still starting or stopping");
        usleep(POLL_MICROSECONDS);
    }
    return 0;
}

static bool daemon_listens(void) {
    CLEANUP(connection_close) Connection *connection = NULL;
    int result = connection_open(state.socket, 0, &connection);

    return result == 0 || result == -ETIMEDOUT;
}

_Noreturn static void daemon_exec(const char *program, const char *database) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("LISTEN_PID", phrase("%d", getpid()).text, 1);
    setenv("LISTEN_FDS", "1", 1);
    unsetenv("NOTIFY_SOCKET");
    execl(program, program, "--database", database, "--policy", "manual", "--lazy-scan", NULL);
    perror(program);
    _exit(EXIT_FAILURE);
}

static void keeper_quit(int signal) {
    (void)signal;
    _exit(EXIT_FAILURE);
}

/* The keeper stops the daemon when the last command has gone, however that ended. It has a session
 * of its own, so that Ctrl-C on one command does not reach a daemon that others use. */
_Noreturn static void keeper_run(const char *program, const char *database, int listener) {
    int kept[FIRST_UNUSED_FD] = {open("/dev/null", O_RDONLY | O_CLOEXEC), state.log, state.log,
                                 listener, openat(state.folder, ".", O_PATH | O_CLOEXEC)};
    sigset_t signals;

    setsid();
    for (int i = 0; i < FIRST_UNUSED_FD; i++)
        kept[i] = fcntl(kept[i], F_DUPFD_CLOEXEC, FIRST_UNUSED_FD);
    for (int i = 0; i < FIRST_UNUSED_FD; i++)
        dup3(kept[i], i, i == FOLDER_FD ? O_CLOEXEC : 0);
    closefrom(FIRST_UNUSED_FD);
    for (int i = 1; i < NSIG; i++)
        signal(i, SIG_DFL);
    sigemptyset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = keeper_quit, .sa_flags = SA_NOCLDSTOP},
              NULL);

    pid_t daemon = fork();
    if (daemon == 0)
        daemon_exec(program, database);
    if (daemon < 0)
        _exit(EXIT_FAILURE);
    close(LISTENER_FD);
    flock(openat(FOLDER_FD, USERS_NAME, O_RDWR | O_CLOEXEC), LOCK_EX);
    unlinkat(FOLDER_FD, PRIVATE_SOCKET_NAME, 0);

    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    kill(daemon, SIGTERM);
    if (sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = STOP_TIMEOUT_SECONDS}) < 0)
        kill(daemon, SIGKILL);
    waitpid(daemon, NULL, 0);
    _exit(EXIT_SUCCESS);
}

/* The socket is bound here and inherited, so that nobody has to wait for it to appear. */
static int daemon_spawn(const char *folder) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char program[PATH_MAX], database[PATH_MAX];

    TRY(program_find(program));
    snprintf(database, sizeof database, "%s/" DATABASE_NAME, folder);
    if (access(database, F_OK) < 0)
        print_notice("no daemon of yours is running, so commands start a private daemon on %s",
                     database);
    memcpy(address.sun_path, state.socket, sizeof address.sun_path);
    unlinkat(state.folder, PRIVATE_SOCKET_NAME, 0);
    state.log = memfd_create("log", MFD_CLOEXEC);

    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listening = state.log >= 0 && listener >= 0 &&
                     bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                     listen(listener, SOMAXCONN) == 0;
    pid_t keeper = listening ? fork() : -1;
    if (keeper == 0)
        keeper_run(program, database, listener);
    int result = keeper < 0 ? fail(EIO, "cannot start a private daemon in %s: %m", folder) : 0;
    if (listener >= 0)
        close(listener);
    return result;
}

bool private_database_exists(void) {
    CLEANUP(free) char *folder = NULL;
    char database[PATH_MAX];

    if (user_state_folder(&folder) < 0)
        return false;
    snprintf(database, sizeof database, "%s/" DATABASE_NAME, folder);
    return access(database, F_OK) == 0;
}

static int state_open(char *folder) {
    if (state.users >= 0)
        return 0;
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    mkdir(folder, 0700);
    state.folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (state.folder >= 0)
        state.users = openat(state.folder, USERS_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (state.users < 0)
        return fail(EIO, "cannot keep results in %s: %m; set XDG_STATE_HOME to a writable folder",
                    folder);
    /* A path that does not fit a socket address is named through our descriptor. */
    if (snprintf(state.socket, SOCKET_PATH_SIZE, "%s/" PRIVATE_SOCKET_NAME, folder) >=
        SOCKET_PATH_SIZE)
        snprintf(state.socket, SOCKET_PATH_SIZE, "/proc/%d/fd/%d/" PRIVATE_SOCKET_NAME, getpid(),
                 state.folder);
    return 0;
}

int private_daemon_start(uint64_t deadline_ns, char ret_socket[SOCKET_PATH_SIZE]) {
    CLEANUP(free) char *folder = NULL;

    TRY(user_state_folder(&folder));
    TRY(state_open(folder));
    TRY(lock_take(state.users, LOCK_SH, deadline_ns));
    TRY(lock_take(state.folder, LOCK_EX, deadline_ns));
    int result = daemon_listens() ? 0 : daemon_spawn(folder);
    flock(state.folder, LOCK_UN);
    memcpy(ret_socket, state.socket, SOCKET_PATH_SIZE);
    return result;
}

int private_daemon_connect(Connection **ret) {
    CLEANUP(connection_close) Connection *connection = NULL;
    json_auto_t *status = NULL;
    uint64_t deadline_ns = now_ns() + START_TIMEOUT_NS;
    char socket[SOCKET_PATH_SIZE], log[2048];

    TRY(private_daemon_start(deadline_ns, socket));
    if (connection_open(socket, deadline_ns, &connection) == 0 &&
        connection_send(connection, "GetStatus", NULL, false, deadline_ns) == 0 &&
        connection_receive(connection, deadline_ns, &status) == 0) {
        *ret = TAKE(connection);
        return 0;
    }

    ssize_t size = state.log < 0 ? 0 : pread(state.log, log, sizeof log, 0);
    if (size > 0)
        return fail(EIO, "the private daemon did not start: %.*s", (int)size - 1, log);
    return fail(EIO, "the private daemon does not answer: %s", failure());
}

void private_daemon_leave(uint64_t deadline_ns) {
    /* While the keeper holds the lock, the daemon is stopping. */
    while (state.users >= 0 && lock_take(state.users, LOCK_SH, deadline_ns) == 0) {
        bool will_stop = flock(state.users, LOCK_EX | LOCK_NB) == 0 && daemon_listens();

        flock(state.users, LOCK_UN);
        if (!will_stop || now_ns() > deadline_ns)
            return;
        usleep(POLL_MICROSECONDS);
    }
}

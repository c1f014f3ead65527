/* layouttuned: the command line and its defaults. */
#include "daemon/log.h"
#include "daemon/methods/methods.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_WRONG_CALL 2

static const char usage[] =
    "Usage: layouttuned [OPTION]...\n"
    "Measures memory layouts on OpenCL devices and answers queries. Stays in the foreground.\n"
    "\n"
    "  --socket PATH         default: $XDG_RUNTIME_DIR/layouttune.socket\n"
    "  --database PATH       default: $XDG_STATE_HOME/layouttune/results.db\n"
    "  --config FILE         default: $XDG_CONFIG_HOME/layouttune/config.json, if it exists\n"
    "  --policy auto|manual  whether to tune unasked; overrides the config (default: manual)\n"
    "  --lazy-scan           start quickly: load no driver until a call needs devices\n"
    "  --system              take the system service's defaults: policy auto, and\n"
    "                        " SYSTEM_SOCKET ", " SYSTEM_DATABASE ",\n"
    "                        " SYSTEM_CONFIG "\n"
    "  --help, --version\n"
    "\n"
    "Example: layouttuned --socket /tmp/tune.socket --database results.db --policy auto\n";

static int set_path(const char **path, const char *flag) {
    *path = optarg;
    return optarg[0] ? 0 : fail(EINVAL, "--%s needs a path", flag);
}

/* Returns 1 if there is nothing more to do. */
static int settings_parse(int argc, char **argv, Settings *ret) {
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"database", required_argument, NULL, 'd'},
        {"config", required_argument, NULL, 'c'},
        {"policy", required_argument, NULL, 'p'},
        {"system", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"lazy-scan", no_argument, NULL, 'l'},
        {0},
    };

    *ret = (Settings){.policy = -1};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;)
        switch (option) {
        case 's':
            TRY(set_path(&ret->socket, "socket"));
            break;
        case 'd':
            TRY(set_path(&ret->database, "database"));
            break;
        case 'c':
            TRY(set_path(&ret->config, "config"));
            ret->config_required = true;
            break;
        case 'p':
            TRY(ret->policy = names_find(&policy_names, optarg));
            break;
        case 'S':
            ret->system = true;
            break;
        case 'l':
            ret->lazy_scan = true;
            break;
        case 'h':
        case 'V':
            fputs(option == 'h' ? usage : "layouttuned " VERSION "\n", stdout);
            return 1;
        case ':':
            return fail(EINVAL, "%s needs a value", argv[optind - 1]);
        default:
            if (optopt && strncmp(argv[optind - 1], "--", 2) != 0)
                return fail(EINVAL, "unknown option -%c", optopt);
            return fail(EINVAL, "unknown option %s", argv[optind - 1]);
        }
    return optind < argc ? fail(EINVAL, "unexpected argument \"%s\"", argv[optind]) : 0;
}

static const char *user_config_path(void) {
    static char path[PATH_MAX];
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

    if (folder && folder[0] == '/')
        snprintf(path, sizeof path, "%s/layouttune/config.json", folder);
    else if (home)
        snprintf(path, sizeof path, "%s/.config/layouttune/config.json", home);
    return path[0] ? path : NULL;
}

static int settings_fill_defaults(Settings *settings, bool needs_socket) {
    static char socket[SOCKET_PATH_SIZE] = SYSTEM_SOCKET, database[PATH_MAX] = SYSTEM_DATABASE;
    CLEANUP(free) char *state = NULL;

    if (!settings->config)
        settings->config = settings->system ? SYSTEM_CONFIG : user_config_path();
    if (!settings->socket && needs_socket) {
        if (!settings->system)
            TRY(user_socket_path(socket));
        settings->socket = socket;
    }
    if (!settings->database) {
        if (!settings->system) {
            TRY(user_state_folder(&state));
            snprintf(database, sizeof database, "%s/results.db", state);
        }
        settings->database = database;
    }
    return 0;
}

/* A failure shows when the file itself is opened, with its name. */
static void make_parent_folders(const char *file, mode_t mode) {
    CLEANUP(free) char *path = strdup(file);

    for (char *slash = path; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

static int run(Settings *settings, Listener *listener) {
    int inherited = listener_inherit(listener);

    TRY(inherited);
    TRY(settings_fill_defaults(settings, !inherited));
    make_parent_folders(settings->database, 0700);
    if (!inherited && strlen(settings->socket) < SOCKET_PATH_SIZE)
        make_parent_folders(settings->socket, 0755);
    return daemon_run(settings, listener, methods_handle);
}

int main(int argc, char **argv) {
    Listener listener = LISTENER_NONE;
    Settings settings;

    /* Were one of the standard three closed, the log could end up in a socket or a lock file. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_FAILURE;

    int r = settings_parse(argc, argv, &settings);
    if (r < 0)
        log_line("%s; see layouttuned --help", failure());
    if (r != 0)
        return r < 0 ? EXIT_WRONG_CALL : EXIT_SUCCESS;

    r = run(&settings, &listener);
    if (r < 0)
        log_line("%s", failure());
    listener_close(&listener);
    return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

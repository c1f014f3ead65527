/* layouttune-worker: does the daemon's OpenCL work, for one driver. */
#include "tuner/channel.h"
#include "tuner/session.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct {
    const char *driver; /* NULL: whatever the environment names */
} Worker;

static int do_list(Worker *worker, const json_t *request, json_t **ret) {
    json_t *devices;

    (void)request;
    int r = devices_list(&devices);
    /* The loader passes over a library that does not load, and keeps the cause to itself. */
    if (r == -ENODEV && worker->driver && !dlopen(worker->driver, RTLD_LAZY))
        return fail(ENODEV, "the driver does not load: %s", dlerror());
    TRY(r);
    *ret = json_pack("{s:o}", "devices", devices);
    return 0;
}

static const struct {
    const char *name;
    int (*run)(Worker *worker, const json_t *request, json_t **ret);
} verbs[] = {{"list", do_list}};

static int request_serve(Worker *worker, const char *line, json_t **ret) {
    json_error_t error;
    const char *verb;

    json_auto_t *request = json_loads(line, 0, &error);
    if (!request)
        return fail(EINVAL, "the request is not JSON: %s", error.text);
    TRY(field_string(request, "do", REQUIRED, &verb));
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcmp(verb, verbs[i].name) == 0)
            return verbs[i].run(worker, request, ret);
    return fail(EINVAL, "there is no request \"%s\"; use list, tune or probe", verb);
}

static void worker_serve(Worker *worker) {
    CLEANUP(free) char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        json_t *done = NULL;
        int r = request_serve(worker, line, &done);

        if (r < 0)
            channel_error(r);
        else
            channel_send("done", done);
    }
}

int main(int argc, char **argv) {
    Worker worker = {0};

    if (argc == 3 && strcmp(argv[1], "--driver") == 0) {
        /* ocl-icd reads the first. Khronos's loader reads the second, and finds no folder here. */
        worker.driver = argv[2];
        setenv("OCL_ICD_VENDORS", worker.driver, true);
        setenv("OCL_ICD_FILENAMES", worker.driver, true);
    } else if (argc != 1) {
        fputs("usage: layouttune-worker [--driver LIBRARY]\n"
              "layouttuned starts this program; to tune, use tunectl.\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (channel_open() < 0) {
        fprintf(stderr, "layouttune-worker: %s\n", failure());
        return EXIT_FAILURE;
    }
    worker_serve(&worker);
    return EXIT_SUCCESS;
}

/* layouttune-worker: does the daemon's OpenCL work, for one driver. */
#include "tuner/compile/compiler.h"
#include "tuner/measure/probe.h"
#include "tuner/replay/replay.h"
#include "tuner/tune.h"
#include "tuner/worker/channel.h"

#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    const char *driver; /* NULL: whatever the environment names */
    Session *session;   /* of the latest device that was asked for */
    Programs *programs;
    DeviceMeter *meter;
} Worker;

static void worker_release(Worker *worker) {
    device_meter_free(TAKE(worker->meter));
    programs_free(TAKE(worker->programs));
    session_close(TAKE(worker->session));
}

/* Takes hold of the request's device, which must still be what the daemon believes. */
static int worker_hold(Worker *worker, const json_t *request, bool to_compile) {
    const char *model, *driver;
    uint64_t budget_bytes = 0;
    unsigned index;

    TRY(field_unsigned(request, "device", REQUIRED, 0, UINT16_MAX, &index));
    TRY(field_string(request, "model", REQUIRED, &model));
    TRY(field_string(request, "driver", REQUIRED, &driver));
    TRY(field_u64(request, "memoryBudgetBytes", OPTIONAL, 0, INT64_MAX, &budget_bytes));
    if (!worker->session || worker->session->index != index)
        worker_release(worker);
    if (!worker->programs)
        TRY(programs_new(&worker->programs));
    if (to_compile)
        programs_recruit(worker->programs, index, budget_bytes);
    if (!worker->session)
        TRY(session_open(index, &worker->session));

    const Device *device = &worker->session->device;
    if (strcmp(model, device->model) != 0 || strcmp(driver, device->driver) != 0)
        return fail(ENODEV, "the device or its driver has changed; run `tunectl rescan`");
    if (worker->session->timer_tick_ns == 0)
        return fail(EOPNOTSUPP,
                    "the driver of %s has no timer, so nothing can be measured on it; a newer "
                    "driver may have one",
                    device->name);
    return 0;
}

static int do_list(Worker *worker, const json_t *request) {
    json_t *devices;

    (void)request;
    int r = devices_list(&devices);
    /* The loader passes over a library that does not load, and keeps the cause to itself. */
    if (r == -ENODEV && worker->driver && !dlopen(worker->driver, RTLD_LAZY))
        return fail(ENODEV, "the driver does not load: %s", dlerror());
    TRY(r);
    channel_send("done", json_pack("{s:o}", "devices", devices));
    return 0;
}

static int do_tune(Worker *worker, const json_t *request) {
    uint64_t started_ns = now_ns();

    TRY(worker_hold(worker, request, true));
    if (!worker->meter)
        TRY(device_meter_new(worker->session, worker->programs, &worker->meter));
    return tune_run(worker->meter, &worker->session->device, request, started_ns);
}

static void report_probe(void *userdata, const char *step, unsigned permille) {
    (void)userdata;
    channel_progress(step, permille);
}

static int do_probe(Worker *worker, const json_t *request) {
    uint64_t budget_bytes = 0;
    json_t *curves;

    TRY(field_u64(request, "memoryBudgetBytes", OPTIONAL, 0, INT64_MAX, &budget_bytes));
    TRY(worker_hold(worker, request, false));
    const Session *session = worker->session;
    TRY(probe_run(session->queue, &session->device, budget_bytes, report_probe, NULL, &curves));
    json_auto_t *probe = origin_to_json(&session->device, "probedAtUnixSeconds");
    if (json_object_set_new(probe, "curves", curves) < 0)
        return fail_memory();
    channel_send("done", TAKE(probe));
    return 0;
}

static int do_replay(Worker *worker, const json_t *request) {
    TRY(worker_hold(worker, request, false));
    TRY(replay_run(worker->session, request));
    channel_send("done", json_object());
    return 0;
}

/* Each sends its own reply, unless it fails. */
static const struct {
    const char *name;
    int (*run)(Worker *worker, const json_t *request);
} verbs[] = {{"list", do_list}, {"tune", do_tune}, {"probe", do_probe}, {"replay", do_replay}};

static int request_serve(Worker *worker, const char *line) {
    json_error_t error;
    const char *verb;

    json_auto_t *request = json_loads(line, 0, &error);
    if (!request)
        return fail(EINVAL, "the request is not JSON: %s", error.text);
    TRY(field_string(request, "do", REQUIRED, &verb));
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcmp(verb, verbs[i].name) == 0)
            return verbs[i].run(worker, request);
    return fail(EINVAL, "there is no request \"%s\"; use list, tune, probe or replay", verb);
}

static void worker_serve(Worker *worker) {
    CLEANUP(free) char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {

        int r = request_serve(worker, line);

        /* Ending here has the daemon blame the candidate and start a fresh worker. */
        if (r == -DEVICE_LOST) {
            fprintf(stderr, "layouttune-worker: the device no longer responds: %s\n", failure());
            _exit(EXIT_FAILURE);
        }
        if (r < 0)
            channel_error(r);
    }
}

int main(int argc, char **argv) {
    bool compiles = argc == 3 && strcmp(argv[1], COMPILER_FLAG) == 0;
    Worker worker = {0};

    if (argc == 3 && strcmp(argv[1], "--driver") == 0) {
        /* ocl-icd reads the first. Khronos's loader reads the second, and finds no folder here. */
        worker.driver = argv[2];
        setenv("OCL_ICD_VENDORS", worker.driver, true);
        setenv("OCL_ICD_FILENAMES", worker.driver, true);
    } else if (argc != 1 && !compiles) {
        fputs("usage: layouttune-worker [--driver LIBRARY]\n"
              "layouttuned starts this program; to tune, use tunectl.\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (compiles)
        return compiler_serve((unsigned)strtoul(argv[2], NULL, 10)) < 0;
    if (channel_open() < 0) {
        fprintf(stderr, "layouttune-worker: %s\n", failure());
        return EXIT_FAILURE;
    }
    worker_serve(&worker);
    worker_release(&worker);
    return EXIT_SUCCESS;
}

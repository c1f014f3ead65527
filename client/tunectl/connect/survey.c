#include "client/tunectl/connect/survey.h"

#include "client/library/opencl/opencl.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/print/terminal.h"
#include "schema/model/drivers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LISTED 64

typedef struct {
    pid_t pid;
    int reply; /* a file in memory, so that the child never waits for us */
} Look;

static int devices_collect(const char *library, json_t *devices) {
    cl_platform_id platforms[MAX_LISTED];
    cl_uint n_platforms = 0;

    if (library) {
        /* Each loader obeys one of the two. Both would skip a library that does not load. */
        setenv("OCL_ICD_VENDORS", library, 1);
        setenv("OCL_ICD_FILENAMES", library, 1);
        if (!dlopen(library, RTLD_LAZY))
            return fail(ENOENT, "%s", dlerror());
    }
    if (clGetPlatformIDs(MAX_LISTED, platforms, &n_platforms) != CL_SUCCESS)
        return 0;
    for (cl_uint i = 0; i < MIN(n_platforms, MAX_LISTED); i++) {
        cl_device_id ids[MAX_LISTED];
        cl_uint count = 0;
        Device device;

        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_LISTED, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint j = 0; j < MIN(count, MAX_LISTED); j++) {
            TRY(device_describe(ids[j], NULL, &device));
            json_array_append_new(devices, device_to_json(&device));
        }
    }
    return 0;
}

_Noreturn static void look_run(const char *library, int reply) {
    json_t *view = json_pack("{s:[]}", "devices");
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    if (devices_collect(library, child_at(view, "devices")) < 0)
        json_object_set_new(view, "error", text_to_json(failure()));
    _exit(json_dumpfd(view, reply, JSON_COMPACT) != 0);
}

static Look look_start(const char *library) {
    Look look = {.reply = memfd_create("devices", MFD_CLOEXEC)};

    look.pid = look.reply < 0 ? -1 : fork();
    if (look.pid == 0)
        look_run(library, look.reply);
    return look;
}

static int look_wait(Look look, uint64_t deadline_ns) {
    int status = 0;

    if (look.pid < 0)
        return fail(EIO, "no process could be started to load it");
    while (waitpid(look.pid, &status, WNOHANG) == 0) {
        if (now_ns() > deadline_ns) {
            /* Not waited for: a process stuck in a kernel module does not even die. */
            kill(look.pid, SIGKILL);
            return fail(ETIMEDOUT, "it hangs");
        }
        usleep(5000);
    }
    return WIFSIGNALED(status) ? fail(EIO, "it crashes (%s)", strsignal(WTERMSIG(status))) : 0;
}

static json_t *look_finish(Look look, uint64_t deadline_ns) {
    json_t *view = NULL;

    if (look_wait(look, deadline_ns) == 0) {
        lseek(look.reply, 0, SEEK_SET);
        view = json_loadfd(look.reply, 0, NULL);
        failure_set("it ends the process that loads it");
    }
    close(look.reply);
    return view ? view : json_pack("{s:[], s:s}", "devices", "error", failure());
}

int survey_take(uint64_t timeout_ms, json_t **ret) {
    uint64_t deadline_ns = now_ns() + timeout_ms * 1000000;
    DriverList found;

    TRY(drivers_discover(&found));
    json_t *drivers = drivers_to_json(&found);
    CLEANUP(free) Look *looks = allocated(calloc(found.count + 1, sizeof *looks));
    Look together = look_start(NULL);

    drivers_clear(&found);
    EACH (driver, drivers)
        if (!child_at(driver, "error"))
            looks[driver_index] = look_start(text_at(driver, "library"));
    EACH (driver, drivers)
        if (looks[driver_index].pid)
            json_object_update_new(driver, look_finish(looks[driver_index], deadline_ns));
    *ret = look_finish(together, deadline_ns);
    json_object_set_new(*ret, "drivers", drivers);
    return 0;
}

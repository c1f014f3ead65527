/* TuneRecording: one job for each model of device in the recording, one after another. */
#include "schema/recording/recording.h"
#include "daemon/methods/methods.h"
#include "daemon/methods/progress.h"

#include <string.h>

typedef struct {
    Waiter waiter; /* first, so that it leads back here */
    Daemon *daemon;
    Call *call;
    Work work;
    Device *devices;
    char *left_out; /* why a recorded device is not among them, or NULL */
    int left_out_code;
    Progress progress; /* counts devices */
} Replaying;

static void replaying_free(Replaying *replaying) {
    queue_leave(&replaying->daemon->scheduler.queue, &replaying->waiter);
    json_decref(replaying->work.replay);
    free(replaying->devices);
    free(replaying->left_out);
    free(replaying);
}
DEFINE_CLEANUP(Replaying *, replaying_free)

static int check_choices(const json_t *only, const json_t *tolerance) {
    for (size_t i = 0; i < json_array_size(only); i++)
        if (!json_is_string(json_array_get(only, i)))
            return field_blame("only", fail(EINVAL, "\"only\" must hold names of kernels"));
    if (tolerance && (!json_is_number(tolerance) || json_number_value(tolerance) < 0))
        return field_blame("tolerance", fail(EINVAL, "\"tolerance\" must be a number, 0 or more"));
    return 0;
}

static int work_read(const Config *config, const json_t *parameters, Work *work) {
    json_t *only = NULL, *tolerance = json_object_get(parameters, "tolerance");
    const char *folder;

    if (json_is_null(tolerance))
        tolerance = NULL;
    *work = work_from_config(config, ORIGIN_RECORDING);
    TRY_PARAMETER(work_read_parameters(parameters, work, &work->budget_ms));
    TRY_PARAMETER(field_string(parameters, "folder", REQUIRED, &folder));
    TRY_PARAMETER(field_bool(parameters, "keep", OPTIONAL, &work->keep));
    TRY_PARAMETER(field_array(parameters, "only", OPTIONAL, &only));
    TRY_PARAMETER(check_choices(only, tolerance));
    if (folder[0] != '/')
        return fail(EINVAL, "the recording's folder, \"%.200s\", must be an absolute path", folder);
    work->replay = json_pack("{ss sO* so*}", "recording", folder, "only", only, "tolerance",
                             tolerance ? json_real(json_number_value(tolerance)) : NULL);
    return work->replay ? 0 : fail_memory();
}

static bool has_cases(const Recording *recording, size_t device) {
    for (size_t i = 0; i < recording->n_cases; i++)
        if (recording->cases[i].device == device)
            return true;
    return false;
}

/* By model alone, so that a recording outlasts a driver upgrade. A recording of one device can be
 * tuned for any other that the caller names. */
static int find_device(const Daemon *daemon, DeviceRef ref, const Recording *recording,
                       const Device *recorded, const Device **ret) {
    const Survey *survey = &daemon->inventory.survey;

    if (recording->n_devices > 1 || device_ref_is_empty(&ref))
        ref.model = recorded->model;
    if (survey_select(survey, &daemon->config, &ref, ret) < 0)
        return fail(ENODEV, "the recording was made on %s: %s", recorded->name, failure());
    return device_check_tunable(&daemon->config, *ret);
}

static int replaying_choose_devices(Replaying *replaying, const DeviceRef *ref) {
    const char *folder = json_string_value(json_object_get(replaying->work.replay, "recording"));
    CLEANUP(recording_free) Recording *recording = NULL;
    int r = recording_open(folder, &recording);

    TRY(r == -EBADMSG ? -EINVAL : r);
    replaying->devices = calloc(recording->n_devices + 1, sizeof *replaying->devices);
    if (!replaying->devices)
        return fail_memory();
    for (size_t i = 0; i < recording->n_devices; i++) {
        const Device *device;

        if (!has_cases(recording, i))
            continue;
        r = recording->n_devices > 1 && ref->model &&
                    strcmp(ref->model, recording->devices[i].model) != 0
                ? fail(ENODEV, "the recording was made on %s", recording->devices[i].name)
                : find_device(replaying->daemon, *ref, recording, &recording->devices[i], &device);
        if (r >= 0)
            replaying->devices[replaying->progress.total++] = *device;
        else if (!replaying->left_out) {
            replaying->left_out = strdup(failure());
            replaying->left_out_code = -r;
        }
    }
    /* Whoever names a device expects the others to be left out. */
    if (replaying->progress.total > 0 && !device_ref_is_empty(ref))
        free(TAKE(replaying->left_out));
    return 0;
}

/* Queues the next device's job and returns 1, or else gives the call's outcome. */
static int replaying_advance(Replaying *replaying) {
    Progress *progress = &replaying->progress;

    if (progress->done == progress->total && replaying->left_out)
        return fail(replaying->left_out_code, "%s", replaying->left_out);
    if (progress->done == progress->total)
        return call_reply(replaying->call, json_object());
    TRY(queue_add(&replaying->daemon->scheduler.queue, &replaying->devices[progress->done],
                  &replaying->work, &replaying->waiter, NULL));
    progress_send(progress, replaying->call, replaying->waiter.job, "queued");
    return 1;
}

static void on_progress(Waiter *waiter, const char *step) {
    Replaying *replaying = (Replaying *)waiter;

    progress_send(&replaying->progress, replaying->call, waiter->job, step);
}

static void on_kernel(Waiter *waiter, json_t *kernel) {
    call_stream(((Replaying *)waiter)->call, json_pack("{s:O}", "kernel", kernel));
}

static void on_finished(Waiter *waiter, int r, json_t *outcome) {
    Replaying *replaying = (Replaying *)waiter;

    (void)outcome;
    replaying->progress.done++;
    if (r >= 0)
        r = replaying_advance(replaying);
    if (r < 0)
        call_fail(replaying->call, r);
    if (r <= 0)
        replaying_free(replaying);
}

static void on_abandoned(void *replaying) {
    replaying_free(replaying);
}

int method_tune_recording(Daemon *daemon, Call *call, json_t *parameters) {
    CLEANUP(replaying_free) Replaying *replaying = calloc(1, sizeof *replaying);
    DeviceRef ref;

    if (!replaying)
        return fail_memory();
    replaying->daemon = daemon;
    replaying->call = call;
    replaying->waiter =
        (Waiter){.progress = on_progress, .kernel = on_kernel, .finished = on_finished};
    TRY(work_read(&daemon->config, parameters, &replaying->work));
    TRY_PARAMETER(device_ref_from_parameters(parameters, &ref));
    TRY(store_check_writable(daemon->store));
    TRY(replaying_choose_devices(replaying, &ref));
    /* The program held that device, so it may be newer than the last scan. */
    if (replaying->left_out_code == ENODEV && !call_has_rescanned(daemon, call))
        return call_wait(call);

    int r = replaying_advance(replaying);
    if (r <= 0)
        return r;
    return call_hold(call, (CallHolder){.abandoned = on_abandoned, .data = TAKE(replaying)});
}

#include "daemon/jobs/replay.h"

#include "daemon/jobs/record.h"
#include "daemon/store/kernels.h"

#include <string.h>

int replay_fill_request(const Job *job, json_t *request) {
    if (json_object_update(request, job->work.replay) < 0 ||
        json_object_set(request, "avoid", job->crashes) < 0 ||
        json_object_set(request, "finished", job->finished_cases) < 0)
        return fail_memory();
    return 0;
}

static void finish_case(Job *job, json_t *key) {
    json_array_append(job->finished_cases, key);
    job->crashes_in_a_row = 0;
}

int replay_record_kernel(Job *job, Store *store, json_t *kernel) {
    json_t *folder = job->work.keep ? json_object_get(job->work.replay, "recording") : NULL;
    Waiter *waiter;

    TRY(store_put_kernel(store, kernel, json_string_value(folder)));
    finish_case(job, json_object_get(kernel, "case"));
    json_object_del(kernel, "steps");
    json_object_del(kernel, "candidates");
    if (folder)
        json_object_set(kernel, "recording", folder);
    LIST_FOREACH (waiter, &job->waiters, link)
        waiter->kernel(waiter, kernel);
    return 0;
}

bool replay_drop_case(Job *job, const json_t *trying) {
    json_t *key = json_object_get(trying, "case");

    if (!json_is_string(key) || array_holds(job->finished_cases, key))
        return false;
    finish_case(job, key);
    job->dropped_cases++;
    return true;
}

int replay_check_complete(const Job *job) {
    if (job->dropped_cases == 0)
        return 0;
    return fail(EIO,
                "%u of the kernels stay untuned, because one candidate after another ended the "
                "worker (see the daemon's log); the results of the rest are stored",
                job->dropped_cases);
}

#include "daemon/methods/progress.h"

/* Less than this much of one problem says little about the time that the rest takes. */
#define LEAST_TELLING_PERMILLE 30

void progress_send(Progress *progress, Call *call, const Job *job, const char *step) {
    char problem[PROBLEM_TEXT_SIZE];
    json_t *remaining_ms = NULL;

    if (job->running && progress->started_ns == 0)
        progress->started_ns = now_ns();
    if (!call || call_congested(call))
        return;

    uint64_t total = MAX(progress->total, progress->done + 1);
    uint64_t reached = progress->done * 1000 + job->permille;
    uint64_t worked = reached - progress->skipped * 1000;
    /* A job starts again after a crash, but the bar never goes back. */
    progress->permille = MAX(progress->permille, (unsigned)(reached / total));
    if (progress->started_ns != 0 && worked >= LEAST_TELLING_PERMILLE) {
        uint64_t elapsed_ms = (now_ns() - progress->started_ns) / 1000000;

        remaining_ms = json_integer((json_int_t)(elapsed_ms * (total * 1000 - reached) / worked));
    }
    call_stream(call, json_pack("{s:{s:s,s:o,s:s,s:I,s:I,s:i,s:o*}}", "progress", "problem",
                                job_format(job, problem), "deviceName",
                                text_to_json(job->device.name), "step", step, "problemsDone",
                                (json_int_t)progress->done, "problemsTotal", (json_int_t)total,
                                "permille", (int)progress->permille, "remainingMs", remaining_ms));
}

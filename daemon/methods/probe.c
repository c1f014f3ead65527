/* RunProbe. */
#include "daemon/methods/methods.h"
#include "daemon/methods/progress.h"

typedef struct {
    Waiter waiter; /* first, so that it leads back here */
    Queue *queue;
    Call *call;
    Progress progress;
} Probing;

static void on_progress(Waiter *waiter, const char *step) {
    Probing *probing = (Probing *)waiter;

    progress_send(&probing->progress, probing->call, waiter->job, step);
}

static void on_finished(Waiter *waiter, int r, json_t *probe) {
    Probing *probing = (Probing *)waiter;

    if (r < 0)
        call_fail(probing->call, r);
    else
        call_reply(probing->call, json_pack("{s:O}", "probe", probe));
    free(probing);
}

static void on_abandoned(void *data) {
    Probing *probing = data;

    queue_leave(probing->queue, &probing->waiter);
    free(probing);
}

int method_run_probe(Daemon *daemon, Call *call, json_t *parameters) {
    const Work work = {.origin = ORIGIN_PROBE};
    Queue *queue = &daemon->scheduler.queue;
    const Device *device;

    int r = call_select_device(daemon, call, parameters, &device);
    if (r <= 0)
        return r;
    if (call->oneway) {
        TRY(queue_add(queue, device, &work, NULL, NULL));
        return call_reply(call, json_object());
    }

    CLEANUP(free) Probing *probing = malloc(sizeof *probing);
    if (!probing)
        return fail_memory();
    *probing = (Probing){
        .waiter = {.progress = on_progress, .finished = on_finished}, .queue = queue, .call = call};
    TRY(queue_add(queue, device, &work, &probing->waiter, NULL));
    on_progress(&probing->waiter, "queued");
    return call_hold(call, (CallHolder){.abandoned = on_abandoned, .data = TAKE(probing)});
}

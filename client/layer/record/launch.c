/* Records one launch: its memory beforehand if a snapshot is due, its case, and its time. */
#include "client/layer/base/report.h"
#include "client/layer/record/cases.h"
#include "client/layer/record/record.h"

#include <stdio.h>

#define ALWAYS_TIMED_LAUNCHES 256
#define TIMING_STRIDE 17 /* after those; a prime, so that it does not follow a program's cycle */
#define MAX_SNAPSHOTS_PER_CASE 4

typedef struct {
    bool due;
    void *contents[LAUNCH_MAX_ARGUMENTS]; /* at the first argument that holds each object */
    char problem[REASON_SIZE];            /* why it could not be taken, or empty */
} Snapshot;

static void snapshot_clear_at_exit(Snapshot *snapshot) {
    for (unsigned i = 0; i < LAUNCH_MAX_ARGUMENTS; i++)
        free(snapshot->contents[i]);
}

static bool holds_own_memory(const Launch *launch, unsigned index) {
    return launch->uses[index].memory && launch->description.arguments[index].same_as == index;
}

/* The first launch's data may be dull, so launches 2, 22 and 222 are kept as well. Returns 1 if
 * this one is, and fails if there is no room for it. */
static int snapshot_claim(const Launch *launch, const Device *device) {
    LOCKED(&journal_lock);
    Journal *journal = journal_get();
    Case *recorded = journal ? case_find(journal, launch, device) : NULL;
    uint64_t size_bytes = 0;

    if (!journal || (!recorded && !case_is_welcome(journal, launch, device)))
        return 0;
    if (recorded && (recorded->n_snapshots == MAX_SNAPSHOTS_PER_CASE ||
                     recorded->counts.launches < recorded->next_snapshot))
        return 0;
    if (!thread_may_wait(launch->kernel->context))
        return recorded ? 0
                        : fail(EAGAIN, "it was launched only from callbacks or while a user event "
                                       "was open, when its memory cannot be read");
    if (recorded)
        recorded->next_snapshot = recorded->counts.launches * 10 + 2;
    for (unsigned i = 0; i < launch->description.argument_count; i++)
        if (holds_own_memory(launch, i))
            size_bytes += launch->description.arguments[i].size_bytes;
    TRY(writer_check_room(journal->writer, size_bytes, !recorded || recorded->n_snapshots == 0));
    return 1;
}

static int snapshot_read(const Launch *launch, Snapshot *snapshot) {
    for (unsigned i = 0; i < launch->description.argument_count; i++)
        if (holds_own_memory(launch, i))
            TRY(contents_read(launch->call->queue, memory_own_object(launch->uses[i].memory),
                              launch->call->events, &snapshot->contents[i]));
    return 0;
}

static void snapshot_take(const Launch *launch, const Device *device, Snapshot *snapshot) {
    int r = snapshot_claim(launch, device);

    snapshot->due = r != 0;
    if (r < 0 || (r > 0 && snapshot_read(launch, snapshot) < 0))
        snprintf(snapshot->problem, sizeof snapshot->problem, "%s", failure());
}

static int snapshot_write(Journal *journal, const Case *recorded, const Launch *launch,
                          const Snapshot *snapshot) {
    CLEANUP(free) RecordedSnapshot *entry = calloc(1, sizeof *entry);

    if (snapshot->problem[0])
        return fail(EIO, "%s", snapshot->problem);
    if (!entry)
        return fail_memory();
    entry->ordinal = recorded->counts.launches;
    entry->launch = launch->description;
    for (unsigned i = 0; i < entry->launch.argument_count; i++) {
        const LaunchArgument *argument = &entry->launch.arguments[i];

        if (!launch->uses[i].memory)
            continue;
        TRY(journal_memory(journal, launch->uses[i].memory, &entry->memory[i]));
        entry->contents[i] = entry->contents[argument->same_as];
        if (argument->same_as == i)
            TRY(writer_add_blob(journal->writer, snapshot->contents[i], argument->size_bytes,
                                &entry->contents[i]));
    }
    return writer_add(journal->writer, ENTRY_SNAPSHOT, snapshot_to_json(recorded->number, entry));
}

static void snapshot_keep(Journal *journal, Case *recorded, const Launch *launch,
                          const Snapshot *snapshot) {
    recorded->next_snapshot = recorded->counts.launches * 10 + 2;
    if (snapshot_write(journal, recorded, launch, snapshot) == 0) {
        recorded->n_snapshots++;
    } else if (recorded->n_snapshots == 0) {
        json_t *reason =
            json_pack("{si so}", "case", (int)recorded->number, "reason", text_to_json(failure()));

        /* A later launch may come at a better moment, but will find no more room. */
        if (thread_may_wait(launch->kernel->context))
            report_message("%s was not recorded: %s", launch->kernel->name, failure());
        writer_add(journal->writer, ENTRY_REASON, reason);
    }
}

/* Gives the case if this launch of it should be timed. */
static Case *launch_write(const Launch *launch, const Device *device, const Snapshot *snapshot,
                          uint64_t *ret_ordinal) {
    LOCKED(&journal_lock);
    Journal *journal = journal_get();

    if (!journal)
        return NULL;
    Case *recorded = case_find(journal, launch, device) ?: case_add(journal, launch, device);
    if (recorded && recorded->first) {
        journal_add_launch(journal, recorded->number, launch);
        if (snapshot->due)
            snapshot_keep(journal, recorded, launch, snapshot);
    } else {
        journal_add_uses(journal, launch->uses, launch->kernel->n_arguments);
    }
    if (!recorded)
        return NULL;
    uint64_t ordinal = *ret_ordinal = recorded->counts.launches;
    case_count_launch(journal, recorded, launch);
    return ordinal < ALWAYS_TIMED_LAUNCHES || ordinal % TIMING_STRIDE == 0 ? recorded : NULL;
}

static void launch_ended(cl_event event, cl_int status, void *recorded) {
    cl_ulong start, end;

    if (status != CL_COMPLETE ||
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) ||
        end < start)
        return;
    LOCKED(&journal_lock);
    case_count_time(recorded, end - start);
}

cl_int record_launch(const Launch *launch) {
    CLEANUP(snapshot_clear) Snapshot snapshot = {0};
    CLEANUP(clReleaseEvent) cl_event event = NULL;
    const Device *device = NULL;
    uint64_t ordinal = 0;

    if (!launch->obstacle)
        context_describe(launch->queue->device, &device);
    snapshot_take(launch, device, &snapshot);
    cl_int status = launch_call_pass(launch->call, &event);
    if (status != CL_SUCCESS)
        return status;

    Case *timed = launch_write(launch, device, &snapshot, &ordinal);
    /* A process may end before a driver gets round to a callback, so each case has one sure time.
     */
    if (timed && ordinal == 0 && thread_may_wait(launch->kernel->context))
        launch_ended(event, clWaitForEvents(1, &event), timed);
    else if (timed)
        clSetEventCallback(event, CL_COMPLETE, launch_ended, timed);
    if (launch->call->events.ret_event)
        *launch->call->events.ret_event = TAKE(event);
    return CL_SUCCESS;
}

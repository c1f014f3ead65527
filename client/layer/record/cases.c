#include "client/layer/record/cases.h"

#include "client/layer/base/report.h"

#include <string.h>

/* Some programs launch a kernel in a new shape each time. Past the first few, a shape gets a case
 * only if it comes again and again, or is of a new order of size. */
#define FREE_CASES_PER_KERNEL 8
#define MAX_CASES_PER_KERNEL 64
#define LAUNCHES_TO_EARN_A_CASE 3
#define MAX_CASES_PER_PROCESS 2048
#define SHAPE_COUNTERS 65536

typedef struct {
    uint64_t key;
    unsigned n_cases;
    uint64_t sizes; /* bit i: it has a case of about 2^i work-items */
} KernelCases;

/* Launches of the shapes that have no case. Two that share a counter only earn one sooner. */
static unsigned char shape_launches[SHAPE_COUNTERS];

static uint64_t case_key(const Launch *launch, const Device *device) {
    uint64_t shape = kernel_launch_shape_key(&launch->description);

    return hash_text(hash_bytes(launch->kernel->key, &shape, sizeof shape), device->model);
}

static uint64_t size_bit(const KernelLaunch *launch) {
    uint64_t items = launch->global[0] * launch->global[1] * launch->global[2];

    return UINT64_C(1) << (63 - __builtin_clzll(items | 1));
}

Case *case_find(const Journal *journal, const Launch *launch, const Device *device) {
    return launch->obstacle || !device ? NULL
                                       : key_index_find(&journal->cases, case_key(launch, device));
}

bool case_is_welcome(const Journal *journal, const Launch *launch, const Device *device) {
    const KernelCases *kernel = key_index_find(&journal->kernels, launch->kernel->key);

    if (launch->obstacle || !device || journal->n_cases == MAX_CASES_PER_PROCESS)
        return false;
    if (!kernel || kernel->n_cases < FREE_CASES_PER_KERNEL)
        return true;
    return kernel->n_cases < MAX_CASES_PER_KERNEL &&
           (!(kernel->sizes & size_bit(&launch->description)) ||
            shape_launches[case_key(launch, device) % SHAPE_COUNTERS] >= LAUNCHES_TO_EARN_A_CASE);
}

static int case_write(Journal *journal, const Launch *launch, const Device *device, Case **ret) {
    KernelCases *kernel = key_index_get(&journal->kernels, launch->kernel->key, sizeof *kernel);
    CLEANUP(free) KernelLaunch *first = malloc(sizeof *first);
    unsigned device_number, program_number;
    uint64_t place;

    if (!kernel || !first)
        return fail_memory();
    TRY(journal_device(journal, device, &device_number));
    TRY(journal_program(journal, launch->kernel->build, &program_number));
    TRY(writer_add_counted(journal->writer, ENTRY_CASE,
                           json_pack("{si si so so}", "device", (int)device_number, "program",
                                     (int)program_number, "name",
                                     text_to_json(launch->kernel->name), "launch",
                                     kernel_launch_to_json(&launch->description)),
                           &place));
    unsigned number = journal->n_cases++;
    kernel->n_cases++;
    kernel->sizes |= size_bit(&launch->description);

    Case *recorded = *ret = key_index_get(&journal->cases, case_key(launch, device), sizeof **ret);
    if (!recorded)
        return fail_memory();
    *first = launch->description;
    *recorded = (Case){.key = recorded->key,
                       .journal = journal->serial,
                       .place = place,
                       .first = TAKE(first),
                       .number = number};
    return 0;
}

static Case *skipped_get(Journal *journal, const char *name, const char *reason) {
    uint64_t key = hash_text(hash_text(HASH_START, name), reason);
    Case *skipped = key_index_get(&journal->cases, key, sizeof *skipped);

    if (!skipped || skipped->place)
        return skipped;
    skipped->journal = journal->serial;
    if (writer_add_counted(
            journal->writer, ENTRY_SKIPPED,
            json_pack("{so so}", "name", text_to_json(name), "reason", text_to_json(reason)),
            &skipped->place) == 0)
        return skipped;
    report_message("%s was not recorded: %s", name, failure());
    return NULL;
}

Case *case_add(Journal *journal, const Launch *launch, const Device *device) {
    const char *name = launch->kernel->name;
    Case *recorded = NULL;

    if (launch->obstacle || !device)
        return skipped_get(journal, name, launch->obstacle ?: "its device could not be described");
    if (!case_is_welcome(journal, launch, device)) {
        unsigned char *launches = &shape_launches[case_key(launch, device) % SHAPE_COUNTERS];

        *launches = MIN(*launches + 1, LAUNCHES_TO_EARN_A_CASE);
        return skipped_get(journal, name, "it has too many shapes of launch to keep them all");
    }
    if (case_write(journal, launch, device, &recorded) == 0)
        return recorded;

    CLEANUP(free) char *reason = strdup(failure());
    report_message("%s was not recorded: %s", name, failure());
    return reason ? skipped_get(journal, name, reason) : NULL;
}

/* A bit for each scalar that is not as in the case's first launch. */
static uint64_t scalars_changed(const Case *recorded, const KernelLaunch *launch) {
    uint64_t changed = 0;

    for (unsigned i = 0; i < launch->argument_count; i++) {
        const LaunchArgument *now = &launch->arguments[i];

        if (now->kind == ARGUMENT_SCALAR &&
            memcmp(now->value, recorded->first->arguments[i].value, now->size_bytes) != 0)
            changed |= UINT64_C(1) << i;
    }
    return changed;
}

static void sample_add(Journal *journal, Case *recorded, const KernelLaunch *launch) {
    uint64_t ordinal = recorded->counts.launches;

    if (ordinal < recorded->next_sample)
        return;
    /* The gaps grow, so that a few samples reach over a run of any length. */
    recorded->next_sample = ordinal * 2 + 1;
    writer_add(journal->writer, ENTRY_SAMPLE,
               json_pack("{si so}", "case", (int)recorded->number, "launch",
                         kernel_launch_to_json(launch)));
}

void case_count_launch(Journal *journal, Case *recorded, const Launch *launch) {
    uint64_t changed = recorded->first ? scalars_changed(recorded, &launch->description) : 0;

    if (changed)
        sample_add(journal, recorded, &launch->description);
    recorded->counts.varying |= changed;
    recorded->counts.launches++;
    writer_set_counts(journal->writer, recorded->place, &recorded->counts);
}

void case_count_time(Case *recorded, uint64_t ns) {
    const Journal *journal = journal_get();

    if (!journal || journal->serial != recorded->journal)
        return;
    recorded->counts.timed_launches++;
    recorded->counts.timed_ns += ns;
    writer_set_counts(journal->writer, recorded->place, &recorded->counts);
}

#include "client/layer/record/journal.h"

#include "client/layer/base/report.h"
#include "client/layer/record/record.h"
#include "schema/recording/cache.h"

/* Enough to show how a program's loop uses its memory. */
#define MAX_STEPS 20000

typedef struct {
    uint64_t key;
    unsigned number;
} Numbered;

pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static Journal current = {.serial = 1};

static void fork_prepare(void) {
    pthread_mutex_lock(&journal_lock);
}

static void fork_end_in_parent(void) {
    pthread_mutex_unlock(&journal_lock);
}

static void fork_end_in_child(void) {
    writer_close(current.writer);
    current = (Journal){.serial = current.serial + 1};
    pthread_mutex_unlock(&journal_lock);
}

Journal *journal_get(void) {
    static bool watching_forks;

    if (!watching_forks)
        watching_forks = pthread_atfork(fork_prepare, fork_end_in_parent, fork_end_in_child) == 0;
    if (!current.writer && !current.failed &&
        writer_open(settings.recording, &current.writer) < 0) {
        report_message("a process was not recorded: %s", failure());
        current.failed = true;
    }
    return current.failed ? NULL : &current;
}

static bool number_find(const KeyIndex *index, uint64_t key, unsigned *ret) {
    const Numbered *found = key_index_find(index, key);

    if (found)
        *ret = found->number;
    return found;
}

static int number_add(KeyIndex *index, uint64_t key, unsigned number) {
    Numbered *item = key_index_get(index, key, sizeof *item);

    if (!item)
        return fail_memory();
    item->number = number;
    return 0;
}

int journal_device(Journal *journal, const Device *device, unsigned *ret) {
    uint64_t key = hash_text(HASH_START, device->model);

    if (number_find(&journal->devices, key, ret))
        return 0;
    TRY(writer_add(journal->writer, ENTRY_DEVICE, device_to_json(device)));
    return number_add(&journal->devices, key, *ret = journal->n_devices++);
}

int journal_program(Journal *journal, const Build *build, unsigned *ret) {
    json_auto_t *source = NULL;

    if (number_find(&journal->programs, build->key, ret))
        return 0;
    TRY(build_source(build, &source));
    TRY(writer_add(journal->writer, ENTRY_PROGRAM, json_incref(source)));
    source_cache_store(source); /* for `tunectl emit`, once the recording is gone */
    return number_add(&journal->programs, build->key, *ret = journal->n_programs++);
}

/* After a step is lost, later ones would tell a wrong story. Takes `memory`, which may be NULL. */
static void step_add(Journal *journal, int result, RecordedStepKind kind, unsigned subject,
                     json_t *memory) {
    json_auto_t *step =
        json_pack("{si si so*}", "kind", kind, "subject", (int)subject, "memory", memory);

    if (journal->n_steps == MAX_STEPS)
        return;
    if (result < 0 || writer_add(journal->writer, ENTRY_STEP, json_incref(step)) < 0 ||
        ++journal->n_steps == MAX_STEPS) {
        writer_add(journal->writer, ENTRY_STEPS_CUT, json_object());
        journal->n_steps = MAX_STEPS;
    }
}

int journal_memory(Journal *journal, Memory *memory, unsigned *ret) {
    if (memory->recorded.journal != journal->serial) {
        TRY(writer_add(journal->writer, ENTRY_MEMORY,
                       json_pack("{sI sb}", "sizeBytes", (json_int_t)memory->description.size_bytes,
                                 "watchable", (int)memory->watchable)));
        memory->recorded.journal = journal->serial;
        memory->recorded.number = journal->n_memories++;
        /* Even new memory is converted once, since programs rely on finding zeroes in it. */
        step_add(journal, 0, STEP_OVERWRITE, memory->recorded.number, NULL);
    }
    *ret = memory->recorded.number;
    return 0;
}

void journal_add_uses(Journal *journal, const Use *uses, size_t count) {
    for (size_t i = 0; i < count && journal->n_steps < MAX_STEPS; i++) {
        unsigned number = 0;

        if (!uses[i].memory)
            continue;
        int r = journal_memory(journal, uses[i].memory, &number);
        step_add(journal, r, uses[i].kind, number, NULL);
    }
}

void journal_add_launch(Journal *journal, unsigned case_number, const Launch *launch) {
    if (journal->n_steps == MAX_STEPS)
        return;

    json_t *numbers = json_array();
    int r = 0;
    for (unsigned i = 0; r == 0 && i < launch->description.argument_count; i++) {
        Memory *memory = launch->uses[i].memory;
        unsigned number = 0;

        r = memory ? journal_memory(journal, memory, &number) : 0;
        r = r ?: json_array_append_new(numbers, json_integer(number));
    }
    step_add(journal, r, STEP_LAUNCH, case_number, numbers);
}

void record_uses(const Use *uses, size_t count) {
    LOCKED(&journal_lock);
    Journal *journal = journal_get();

    if (journal)
        journal_add_uses(journal, uses, count);
}

void record_unwatched(const Memory *memory) {
    LOCKED(&journal_lock);

    if (memory->recorded.journal == current.serial)
        writer_add(current.writer, ENTRY_UNWATCHED,
                   json_pack("{si}", "memory", (int)memory->recorded.number));
}

/* A recording's journal. Checksums would stop nearly every changed byte, so the input is also read
 * as lines, each a letter for the kind of entry and then its body, and given right sums. */
#include "schema/recording/format.h"
#include "tests/fuzz/target.h"

#define DATA_BYTES 4096

/* What the tuner takes for granted. */
static void recording_exercise(const Recording *recording) {
    for (size_t i = 0; i < recording->n_cases; i++) {
        const RecordedCase *recorded = &recording->cases[i];

        REQUIRE(recorded->device < recording->n_devices &&
                recorded->program < recording->n_programs);
        for (unsigned j = 0; j < recorded->n_snapshots; j++) {
            const RecordedSnapshot *snapshot = recorded->snapshots[j];

            REQUIRE(kernel_launch_shape_key(&snapshot->launch) ==
                    kernel_launch_shape_key(&recorded->launch));
            for (unsigned k = 0; k < snapshot->launch.argument_count; k++) {
                const LaunchArgument *argument = &snapshot->launch.arguments[k];
                const RecordedBlob *blob = &snapshot->contents[k];

                REQUIRE(!argument_is_memory(argument) ||
                        (snapshot->memory[k] < recording->n_memories && argument->same_as <= k &&
                         blob->size_bytes == argument->size_bytes &&
                         blob->offset + blob->size_bytes <= DATA_BYTES));
            }
        }
    }
    for (size_t i = 0; i < recording->n_steps; i++) {
        const RecordedStep *step = &recording->steps[i];

        REQUIRE(step->subject <
                (step->kind == STEP_LAUNCH ? recording->n_cases : recording->n_memories));
        if (step->kind != STEP_LAUNCH)
            continue;
        const KernelLaunch *launch = &recording->cases[step->subject].launch;
        for (unsigned k = 0; k < launch->argument_count; k++)
            REQUIRE(!argument_is_memory(&launch->arguments[k]) ||
                    step->memory[k] < recording->n_memories);
    }
}

/* Twice, since a second process's journal is merged with the first. */
static void journal_try(char *bytes, size_t size, bool summed) {
    CLEANUP(recording_free) Recording *recording = calloc(1, sizeof *recording);

    REQUIRE(recording);
    for (unsigned process = 0; process < 2; process++) {
        uint64_t end = size;

        if (summed)
            memcpy(bytes, &(JournalHeader){end, checksum(process, &end, sizeof end)},
                   sizeof(JournalHeader));
        if (!ACCEPTS(journal_parse(recording, process, bytes, size, DATA_BYTES)))
            return;
        recording_exercise(recording);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(free) char *journal = calloc(size + 2, ENTRY_ALIGNMENT);
    size_t place = ENTRY_ALIGNMENT;

    REQUIRE(journal);
    journal_try((char *)data, size, false);
    for (size_t at = 0, length; at < size; at += length + 2) {
        const uint8_t *body = data + at + 1, *end = memchr(body, '\n', size - at - 1);
        EntryKind kind = (uint8_t)(data[at] - 'a');

        length = (size_t)((end ?: data + size) - body);
        EntryHeader header = {kind, (uint32_t)length, entry_sum(kind, place, body, length)};
        memcpy(mempcpy(journal + place, &header, sizeof header), body, length);
        place += round_up(sizeof header + length, ENTRY_ALIGNMENT);
    }
    journal_try(journal, place, true);
    return 0;
}

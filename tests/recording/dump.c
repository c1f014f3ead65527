/* Prints what a recording holds as JSON, but for its memory's contents. */
#include "schema/ordinary/kernel_result.h"
#include "schema/recording/recording.h"

#include <stdio.h>

static json_t *case_to_json(const Recording *recording, const RecordedCase *recorded) {
    const RecordedProgram *program = &recording->programs[recorded->program];
    char program_key[HASH_TEXT_SIZE], case_key[HASH_TEXT_SIZE];
    json_t *ordinals = json_array();

    hash_format(program->key, program_key);
    hash_format(kernel_case_key(program->key, recorded->name, &recorded->launch), case_key);
    for (unsigned i = 0; i < recorded->n_snapshots; i++)
        json_array_append_new(ordinals, json_integer((json_int_t)recorded->snapshots[i]->ordinal));
    return json_pack("{ss ss ss sO so sI sI so ss*}", "name", recorded->name, "program",
                     program_key, "case", case_key, "source", program->source, "launch",
                     kernel_launch_to_json(&recorded->launch), "launches",
                     (json_int_t)recorded->launches, "deviceNs", (json_int_t)recorded->device_ns,
                     "snapshots", ordinals, "reason", recorded->reason);
}

int main(int argc, char **argv) {
    static const char *const kinds[] = {"launch", "read", "write", "overwrite"};
    CLEANUP(recording_free) Recording *recording = NULL;

    if (argc != 2 || recording_open(argv[1], &recording) < 0 ||
        recording_check_blobs(recording) < 0) {
        fprintf(stderr, "%s\n", argc == 2 ? failure() : "name a recording");
        return 1;
    }
    json_t *cases = json_array(), *skipped = json_object(), *steps = json_array();
    json_t *watchable = json_array();
    for (size_t i = 0; i < recording->n_cases; i++)
        json_array_append_new(cases, case_to_json(recording, &recording->cases[i]));
    for (size_t i = 0; i < recording->n_skipped; i++)
        json_object_set_new(skipped, recording->skipped[i].name,
                            json_string(recording->skipped[i].reason));
    for (size_t i = 0; i < recording->n_steps; i++)
        json_array_append_new(steps, json_sprintf("%s %u", kinds[recording->steps[i].kind],
                                                  recording->steps[i].subject));
    for (size_t i = 0; i < recording->n_memories; i++)
        json_array_append_new(watchable, json_boolean(recording->memories[i].watchable));

    json_auto_t *all = json_pack("{so so so so}", "cases", cases, "skipped", skipped, "steps",
                                 steps, "watchable", watchable);
    return json_dumpf(all, stdout, 0) < 0;
}

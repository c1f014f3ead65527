/* Reads one process's journal, and merges it with those before it. */
#include "schema/model/result.h"
#include "schema/ordinary/source.h"
#include "schema/recording/format.h"

#include <string.h>

#define MAX_CASES 8192

/* For each number in the journal, its index in the recording. */
typedef struct {
    unsigned *items;
    size_t count;
} Numbering;

typedef struct {
    Recording *recording;
    unsigned process;
    uint64_t data_bytes;
    Numbering devices, programs, memories, cases;
    EntryKind previous;
    size_t counted; /* the index of the latest case or skipped kernel */
} Parser;

/* Adds a zeroed item to an array whose capacity is its count, rounded up to a power of two. */
static int array_grow(void *array, size_t *count, size_t item_size) {
    char *items;

    memcpy(&items, array, sizeof items);
    if (*count == 0 || is_power_of_two(*count)) {
        items = reallocarray(items, MAX(2 * *count, 1), item_size);
        if (!items)
            return fail_memory();
        memcpy(array, &items, sizeof items);
    }
    memset(items + (*count)++ * item_size, 0, item_size);
    return 0;
}
#define GROW(items, count) array_grow(&(items), &(count), sizeof *(items))

static int numbering_add(Numbering *numbering, size_t index) {
    TRY(GROW(numbering->items, numbering->count));
    numbering->items[numbering->count - 1] = (unsigned)index;
    return 0;
}

static int numbering_find(const Numbering *numbering, const json_t *number, unsigned *ret) {
    if (!json_is_integer(number) || (uint64_t)json_integer_value(number) >= numbering->count)
        return fail(EINVAL, "it refers to an entry that is missing");
    *ret = numbering->items[json_integer_value(number)];
    return 0;
}

static int field_copy(const json_t *json, const char *key, char **ret) {
    const char *text;

    TRY(field_string(json, key, REQUIRED, &text));
    free(*ret);
    *ret = strdup(text);
    return *ret ? 0 : fail_memory();
}

static int device_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    const char *model;
    Device device;
    size_t i = 0;

    TRY(field_key(json, "model", REQUIRED, &model));
    TRY(device_from_json(json, &device));
    while (i < recording->n_devices && strcmp(recording->devices[i].model, model) != 0)
        i++;
    if (i == recording->n_devices) {
        TRY(GROW(recording->devices, recording->n_devices));
        recording->devices[i] = device;
    }
    return numbering_add(&parser->devices, i);
}

static int program_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    size_t i = 0;

    TRY(program_source_check(json));
    uint64_t key = program_source_key(json);
    while (i < recording->n_programs && recording->programs[i].key != key)
        i++;
    if (i == recording->n_programs) {
        TRY(GROW(recording->programs, recording->n_programs));
        recording->programs[i] = (RecordedProgram){key, json_incref(json)};
    }
    return numbering_add(&parser->programs, i);
}

static int memory_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    RecordedMemory memory;

    TRY(field_u64(json, "sizeBytes", REQUIRED, 1, INT64_MAX, &memory.size_bytes));
    TRY(field_bool(json, "watchable", REQUIRED, &memory.watchable));
    TRY(GROW(recording->memories, recording->n_memories));
    recording->memories[recording->n_memories - 1] = memory;
    return numbering_add(&parser->memories, recording->n_memories - 1);
}

static int unwatched_parse(Parser *parser, json_t *json) {
    unsigned index;

    TRY(numbering_find(&parser->memories, json_object_get(json, "memory"), &index));
    parser->recording->memories[index].watchable = false;
    return 0;
}

static bool launches_match(const KernelLaunch *a, const KernelLaunch *b) {
    return a->argument_count == b->argument_count && a->global[0] == b->global[0] &&
           kernel_launch_shape_key(a) == kernel_launch_shape_key(b);
}

static void case_note_scalars(RecordedCase *recorded, const KernelLaunch *launch) {
    for (unsigned i = 0; i < launch->argument_count; i++) {
        LaunchArgument *first = &recorded->launch.arguments[i];

        if (first->kind == ARGUMENT_SCALAR &&
            memcmp(first->value, launch->arguments[i].value, first->size_bytes) != 0)
            first->varies = true;
    }
}

static int case_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    RecordedCase new = {0};
    const char *name;
    size_t i = 0;

    TRY(numbering_find(&parser->devices, json_object_get(json, "device"), &new.device));
    TRY(numbering_find(&parser->programs, json_object_get(json, "program"), &new.program));
    TRY(field_string(json, "name", REQUIRED, &name));
    TRY(kernel_launch_from_json(json_object_get(json, "launch"), &new.launch));
    for (; i < recording->n_cases; i++) {
        const RecordedCase *old = &recording->cases[i];

        if (old->device == new.device &&
            old->program == new.program &&strcmp(old->name, name) == 0 &&
            launches_match(&old->launch, &new.launch))
            break;
    }
    if (i == MAX_CASES)
        return fail(EINVAL, "a recording may hold at most %d cases", MAX_CASES);
    if (i == recording->n_cases) {
        TRY(GROW(recording->cases, recording->n_cases));
        recording->cases[i] = new;
        TRY(field_copy(json, "name", &recording->cases[i].name));
    }
    case_note_scalars(&recording->cases[i], &new.launch);
    parser->counted = i;
    return numbering_add(&parser->cases, i);
}

static int skipped_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    const char *name, *reason;
    size_t i = 0;

    TRY(field_string(json, "name", REQUIRED, &name));
    TRY(field_string(json, "reason", REQUIRED, &reason));
    while (i < recording->n_skipped && (strcmp(recording->skipped[i].name, name) != 0 ||
                                        strcmp(recording->skipped[i].reason, reason) != 0))
        i++;
    parser->counted = i;
    if (i < recording->n_skipped)
        return 0;
    TRY(GROW(recording->skipped, recording->n_skipped));
    TRY(field_copy(json, "name", &recording->skipped[i].name));
    return field_copy(json, "reason", &recording->skipped[i].reason);
}

static int counts_parse(Parser *parser, const char *body, size_t size) {
    Counts counts;

    if (size != sizeof counts ||
        (parser->previous != ENTRY_CASE && parser->previous != ENTRY_SKIPPED))
        return fail(EINVAL, "counts are out of place");
    memcpy(&counts, body, sizeof counts);
    /* Launches that a process never waited for are taken to be like the others. */
    uint64_t ns = counts.timed_launches ? counts.timed_ns / counts.timed_launches : 0;
    if (counts.launches >> 40 || __builtin_mul_overflow(ns, counts.launches, &ns) || ns >> 56)
        return fail(EINVAL, "counts are out of range");

    if (parser->previous == ENTRY_SKIPPED) {
        parser->recording->skipped[parser->counted].launches += counts.launches;
        parser->recording->skipped[parser->counted].device_ns += ns;
        return 0;
    }
    RecordedCase *recorded = &parser->recording->cases[parser->counted];
    recorded->launches += counts.launches;
    recorded->device_ns += ns;
    for (unsigned i = 0; i < recorded->launch.argument_count; i++)
        if (recorded->launch.arguments[i].kind == ARGUMENT_SCALAR && (counts.varying >> i & 1))
            recorded->launch.arguments[i].varies = true;
    return 0;
}

static int case_find(Parser *parser, const json_t *json, RecordedCase **ret) {
    unsigned index;

    TRY(numbering_find(&parser->cases, json_object_get(json, "case"), &index));
    *ret = &parser->recording->cases[index];
    return 0;
}

static int case_launch_parse(RecordedCase *recorded, const json_t *json, KernelLaunch *ret) {
    TRY(kernel_launch_from_json(json_object_get(json, "launch"), ret));
    if (!launches_match(ret, &recorded->launch))
        return fail(EINVAL, "a launch does not fit its case");
    case_note_scalars(recorded, ret);
    return 0;
}

static int argument_memory_find(const Parser *parser, const json_t *number,
                                const LaunchArgument *argument, unsigned *ret) {
    TRY(numbering_find(&parser->memories, number, ret));
    if (parser->recording->memories[*ret].size_bytes != argument->size_bytes)
        return fail(EINVAL, "an argument does not have the size of its memory");
    return 0;
}

static int contents_parse(Parser *parser, const json_t *json, RecordedSnapshot *ret, unsigned i) {
    const LaunchArgument *argument = &ret->launch.arguments[i];
    RecordedBlob *blob = &ret->contents[i];
    const char *hash;

    TRY(argument_memory_find(parser, json_object_get(json, "memory"), argument, &ret->memory[i]));
    TRY(field_u64(json, "offset", REQUIRED, 0, INT64_MAX, &blob->offset));
    TRY(field_key(json, "hash", REQUIRED, &hash));
    blob->process = parser->process;
    blob->size_bytes = argument->size_bytes;
    blob->hash = strtoull(hash, NULL, 16);
    if (blob->offset + blob->size_bytes > parser->data_bytes)
        return fail(ENODATA, "it is cut off");
    return 0;
}

static int snapshot_parse(Parser *parser, json_t *json) {
    CLEANUP(free) RecordedSnapshot *snapshot = calloc(1, sizeof *snapshot);
    RecordedCase *recorded;
    json_t *contents;

    if (!snapshot)
        return fail_memory();
    TRY(case_find(parser, json, &recorded));
    TRY(case_launch_parse(recorded, json, &snapshot->launch));
    TRY(field_u64(json, "ordinal", REQUIRED, 0, INT64_MAX, &snapshot->ordinal));
    TRY(field_array(json, "contents", REQUIRED, &contents));
    for (unsigned i = 0; i < snapshot->launch.argument_count; i++)
        if (argument_is_memory(&snapshot->launch.arguments[i]))
            TRY(contents_parse(parser, json_array_get(contents, i), snapshot, i));

    /* The first stays, with the latest others. */
    if (recorded->n_snapshots == RECORDING_MAX_SNAPSHOTS) {
        free(recorded->snapshots[1]);
        recorded->n_snapshots--;
        for (unsigned i = 1; i < recorded->n_snapshots; i++)
            recorded->snapshots[i] = recorded->snapshots[i + 1];
    }
    recorded->snapshots[recorded->n_snapshots++] = TAKE(snapshot);
    return 0;
}

static int sample_parse(Parser *parser, json_t *json) {
    CLEANUP(free) KernelLaunch *launch = malloc(sizeof *launch);
    RecordedCase *recorded;

    if (!launch)
        return fail_memory();
    TRY(case_find(parser, json, &recorded));
    TRY(case_launch_parse(recorded, json, launch));
    if (recorded->n_samples == RECORDING_MAX_SAMPLES)
        free(recorded->samples[--recorded->n_samples]);
    recorded->samples[recorded->n_samples++] = TAKE(launch);
    return 0;
}

static int reason_parse(Parser *parser, json_t *json) {
    RecordedCase *recorded;

    TRY(case_find(parser, json, &recorded));
    return field_copy(json, "reason", &recorded->reason);
}

static int step_parse(Parser *parser, json_t *json) {
    Recording *recording = parser->recording;
    unsigned kind;

    TRY(field_unsigned(json, "kind", REQUIRED, 0, STEP_KIND_COUNT - 1, &kind));
    TRY(GROW(recording->steps, recording->n_steps));
    RecordedStep *step = &recording->steps[recording->n_steps - 1];
    step->kind = kind;
    TRY(numbering_find(kind == STEP_LAUNCH ? &parser->cases : &parser->memories,
                       json_object_get(json, "subject"), &step->subject));
    if (kind != STEP_LAUNCH)
        return 0;

    const KernelLaunch *launch = &recording->cases[step->subject].launch;
    step->memory = calloc(launch->argument_count + 1, sizeof *step->memory);
    if (!step->memory)
        return fail_memory();
    for (unsigned i = 0; i < launch->argument_count; i++)
        if (argument_is_memory(&launch->arguments[i]))
            TRY(argument_memory_find(parser, json_array_get(json_object_get(json, "memory"), i),
                                     &launch->arguments[i], &step->memory[i]));
    return 0;
}

static int steps_cut_parse(Parser *parser, json_t *json) {
    (void)json;
    parser->recording->steps_cut = true;
    return 0;
}

static int entry_parse(Parser *parser, EntryKind kind, const char *body, size_t size) {
    static int (*const parsers[ENTRY_KIND_COUNT])(Parser *, json_t *) = {
        [ENTRY_DEVICE] = device_parse,       [ENTRY_PROGRAM] = program_parse,
        [ENTRY_MEMORY] = memory_parse,       [ENTRY_UNWATCHED] = unwatched_parse,
        [ENTRY_CASE] = case_parse,           [ENTRY_SKIPPED] = skipped_parse,
        [ENTRY_SNAPSHOT] = snapshot_parse,   [ENTRY_SAMPLE] = sample_parse,
        [ENTRY_REASON] = reason_parse,       [ENTRY_STEP] = step_parse,
        [ENTRY_STEPS_CUT] = steps_cut_parse,
    };

    if (kind == ENTRY_COUNTS)
        return counts_parse(parser, body, size);
    json_auto_t *json = json_loadb(body, size, 0, NULL);
    if (!json_is_object(json))
        return fail(EINVAL, "an entry is not a JSON object");
    return parsers[kind](parser, json);
}

static bool is_zero(const char *bytes, size_t size) {
    return size == 0 || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static int entries_parse(Parser *parser, const char *bytes, size_t size) {
    for (size_t at = ENTRY_ALIGNMENT, padded; at < size; at += padded) {
        const char *body = bytes + at + sizeof(EntryHeader);
        EntryHeader entry;

        memcpy(&entry, bytes + at, sizeof entry);
        padded = round_up(sizeof entry + entry.size_bytes, ENTRY_ALIGNMENT);
        if (entry.kind >= ENTRY_KIND_COUNT || padded > size - at ||
            entry.sum != entry_sum(entry.kind, at, body, entry.size_bytes) ||
            !is_zero(body + entry.size_bytes, padded - sizeof entry - entry.size_bytes))
            return fail(EBADMSG, "it is corrupt at byte %zu", at);

        int r = entry_parse(parser, entry.kind, body, entry.size_bytes);
        if (r == -EINVAL)
            return fail(EBADMSG, "it is corrupt at byte %zu: %s", at, failure());
        TRY(r);
        parser->previous = entry.kind;
    }
    return 0;
}

int journal_parse(Recording *recording, unsigned process, const char *bytes, size_t size,
                  uint64_t data_bytes) {
    Parser parser = {.recording = recording, .process = process, .data_bytes = data_bytes};
    JournalHeader header;

    if (size < ENTRY_ALIGNMENT)
        return fail(EBADMSG, "it is cut off");
    memcpy(&header, bytes, sizeof header);
    if (header.sum != checksum(process, &header.size_bytes, sizeof header.size_bytes) ||
        header.size_bytes % ENTRY_ALIGNMENT != 0 ||
        !is_zero(bytes + sizeof header, ENTRY_ALIGNMENT - sizeof header))
        return fail(EBADMSG, "it is corrupt at its start");
    if (header.size_bytes > size)
        return fail(EBADMSG, "it is cut off");

    int r = entries_parse(&parser, bytes, header.size_bytes);
    free(parser.devices.items);
    free(parser.programs.items);
    free(parser.memories.items);
    free(parser.cases.items);
    return r;
}

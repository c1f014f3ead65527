/* What the layer saw a program and its children do: enough to launch each kernel again, on any
 * machine. It is a private folder, whose format is in format.h. */
#pragma once

#include "schema/model/device.h"
#include "schema/ordinary/launch.h"

#define RECORDING_DEFAULT_LIMIT_BYTES (UINT64_C(4) << 30)
#define RECORDING_MAX_SNAPSHOTS 3
#define RECORDING_MAX_SAMPLES 8

/* Memory's contents. An image's pixels are unpadded. Arguments that alias have equal blobs. */
typedef struct {
    unsigned process;
    uint64_t offset, size_bytes, hash;
} RecordedBlob;

/* One whole launch of a case, and its memory just before it. */
typedef struct {
    uint64_t ordinal; /* how many launches of the case its process had made before */
    KernelLaunch launch;
    RecordedBlob contents[LAUNCH_MAX_ARGUMENTS]; /* for buffers and images */
    unsigned memory[LAUNCH_MAX_ARGUMENTS];       /* the same, as indexes of Recording.memories */
} RecordedSnapshot;

typedef struct {
    uint64_t key;
    json_t *source; /* see schema/ordinary/source.h */
} RecordedProgram;

/* The launches of one kernel with one kernel_launch_shape_key(), on one model of device. */
typedef struct {
    unsigned device, program; /* indexes */
    char *name;
    KernelLaunch launch; /* the first, with `varies` set, as it is in the snapshots and samples */
    uint64_t launches;
    uint64_t device_ns; /* of all launches together; 0 if the driver timed none */
    /* The first launch, and later ones in case its data are dull. With none, the case cannot be
     * tuned, and `reason` says why. */
    RecordedSnapshot *snapshots[RECORDING_MAX_SNAPSHOTS];
    unsigned n_snapshots;
    char *reason;
    /* Launches with other scalars than the first, spread over the run. */
    KernelLaunch *samples[RECORDING_MAX_SAMPLES];
    unsigned n_samples;
} RecordedCase;

typedef struct {
    uint64_t size_bytes;
    /* The layer sees every use, so it can stay in a tuned layout between launches. Other memory
     * must be converted around each launch. */
    bool watchable;
} RecordedMemory;

typedef enum {
    STEP_LAUNCH,    /* of a case */
    STEP_READ,      /* needs the application's layout, and changes nothing */
    STEP_WRITE,     /* needs it, and changes it: also a map for writing, or an unknown kernel */
    STEP_OVERWRITE, /* replaces every byte, as does creation from host data */
    STEP_KIND_COUNT
} RecordedStepKind;

/* A copy is a read and a write. Memory that no step has touched holds nothing worth converting. */
typedef struct {
    RecordedStepKind kind;
    unsigned subject; /* an index: of `cases` for a launch, else of `memories` */
    unsigned *memory; /* a launch's: for each argument that is memory, its index of `memories` */
} RecordedStep;

/* A kernel that was launched and has no case: its source is unknown, it uses shared virtual
 * memory, and the like. */
typedef struct {
    char *name, *reason;
    uint64_t launches, device_ns;
} SkippedKernel;

typedef struct {
    char *folder;
    Device *devices; /* one for each model */
    RecordedProgram *programs;
    RecordedCase *cases;
    RecordedMemory *memories;
    RecordedStep *steps; /* the first steps of each process in order, one process after another */
    SkippedKernel *skipped;
    size_t n_devices, n_programs, n_cases, n_memories, n_steps, n_skipped;
    bool steps_cut; /* a process went on past its last step here */
} Recording;

/* Makes the folder, readable only by the user, and an empty recording in it. A folder that exists
 * must be empty or hold a recording, which is replaced. Past the limit, kernels are skipped. */
int recording_create(const char *folder, uint64_t limit_bytes);

/* Deletes a recording's files, and its folder if nothing else is in it. */
int recording_remove(const char *folder);

/* A missing recording is -ENOENT. One that is cut off or corrupt is -EBADMSG, with a sentence that
 * names the file. This checks all but the bytes of the blobs. */
int recording_open(const char *folder, Recording **ret);
void recording_free(Recording *recording);
DEFINE_CLEANUP(Recording *, recording_free)

/* Reads and checks blob->size_bytes bytes. */
int recording_read_blob(const Recording *recording, const RecordedBlob *blob, void *ret);

/* Checks every blob, so that a corrupt recording is refused before any work starts. */
int recording_check_blobs(const Recording *recording);

/* What the files of this folder share. */
#pragma once

#include "client/variant/variant.h"
#include "schema/recording/recording.h"
#include "tuner/baseline/baseline.h"

#define MAX_EXTRAS 32

/* One of the workload's arrays, as the original kernels want it. */
typedef struct {
    ltune_array *packed;  /* NULL if they do not take it */
    ltune_array *strided; /* where they want other strides */
    ImageDescription image;
    cl_mem handle; /* what they are given */
} Mirror;

/* Memory that is none of the workload's arrays: a table, or room for what lies between kernels. */
typedef struct {
    char name[NAME_SIZE];
    LaunchArgument shape;
    cl_mem contents, handle; /* before a pass, as a buffer; and what the kernels are given */
} Extra;

typedef struct {
    char name[NAME_SIZE];
    cl_kernel kernel;
    const json_t *described;          /* its entry of "launches", or NULL */
    const RecordedSnapshot *recorded; /* or NULL */
    const Kernel *port;               /* the workload's kernel that stands for it, or NULL */
    KernelLaunch launch;
    void *handles[LAUNCH_MAX_ARGUMENTS];
} Original;

struct Baseline {
    const Session *session;
    const Request *request;
    TestArrays *arrays;
    Plan plain;
    json_t *manifest;
    Recording *recording;
    bool compare;
    unsigned n_originals, n_extras;
    Original originals[MAX_KERNELS];
    Mirror mirrors[MAX_ARRAYS];
    Extra extras[MAX_EXTRAS];
    Text description;
};

/* launches.c: builds the kernels, and gives each its grid and arguments. */
int originals_open(Baseline *baseline, const json_t *json);

/* arguments.c */
int original_bind_arguments(Baseline *baseline, Original *original);

/* values.c. A count is a number, or a text such as "x * c". */
int value_count(const Baseline *baseline, const json_t *json, uint64_t *ret);
/* Writes a number, a count or nested lists of them as elements. The caller frees the bytes. */
int value_encode(const Baseline *baseline, const json_t *json, ElementType type, void **ret,
                 size_t *ret_size);
/* The manifest's value of that name, or the extent that the name suggests; or NULL. Release it. */
json_t *value_by_name(const Baseline *baseline, const char *name);

/* mirrors.c. `shape` has the kind, and for an image the description. A size of 0 is as needed. */
int mirror_open(Baseline *baseline, unsigned array, const json_t *described,
                const LaunchArgument *shape, cl_mem *ret);
/* NULL contents are zeroes. Launches that give one name share the memory. */
int extra_open(Baseline *baseline, const char *name, const LaunchArgument *shape, void *contents,
               cl_mem *ret);
/* Enqueues what a pass starts from: that set in what it changes, or with `everything` in all. */
int mirrors_reset(Baseline *baseline, DataSet set, bool everything);
/* Enqueues copying an array's result, packed. */
int mirror_read(Baseline *baseline, unsigned array, cl_mem to);
void mirrors_clear(Baseline *baseline);

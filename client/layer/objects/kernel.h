/* Kernels with their arguments, and the description of one launch. */
#pragma once

#include "client/layer/objects/memory.h"
#include "client/layer/objects/program.h"

typedef enum { SET_NOT, SET_VALUE, SET_NULL, SET_SHARED_POINTER } ArgumentSetting;
typedef enum {
    PARAMETER_UNASKED,
    PARAMETER_VALUE,
    PARAMETER_LOCAL,
    PARAMETER_MEMORY,
    PARAMETER_UNTOLD
} ParameterKind;

/* As it was set. What it is gets worked out only for a launch that needs to know. */
typedef struct {
    ArgumentSetting setting;
    _Atomic ParameterKind parameter;
    size_t size_bytes;
    unsigned char value[LAUNCH_MAX_SCALAR_BYTES];
} KernelArgument;

typedef struct {
    Object object;
    cl_kernel handle;
    Context *context;
    Build *build;     /* may be NULL */
    uint64_t devices; /* as Program.devices */
    char *name;
    uint64_t key; /* of the program key and the name */
    KernelArgument *arguments;
    cl_uint n_arguments;
    bool reaches_further; /* it was given memory that is no argument */
    bool has_options;     /* some result has a variant for it */
    _Atomic bool reported, reported_tuned;
} Kernel;

static inline uint64_t kernel_key(uint64_t program_key, const char *name) {
    return hash_text(HASH_START ^ program_key, name);
}

/* The record is borrowed, and NULL if the kernel cannot be followed. `program` may be NULL. */
Kernel *kernel_add(cl_kernel handle, const Program *program);
void kernel_add_clone(cl_kernel handle, const Kernel *original);

/* After the driver has taken it. */
void kernel_set_argument(Kernel *kernel, cl_uint index, ArgumentSetting setting, size_t size,
                         const void *value);

/* What the argument would be if it were memory or a sampler, or else NULL. */
void *argument_as_handle(const KernelArgument *argument);

typedef struct {
    Object object;
    SamplerDescription description;
} Sampler;

void sampler_add(cl_sampler handle);

/* The application's call. */
typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
    bool task; /* clEnqueueTask, which has no grid */
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    CommandEvents events;
} LaunchCall;

/* Passes it on, with another place for its event. */
cl_int launch_call_pass(const LaunchCall *call, cl_event *ret_event);

typedef struct {
    const LaunchCall *call;
    Queue *queue;
    Kernel *kernel;
    Use *uses; /* one for each of the kernel's arguments; all are taken to be written */
    /* Why it can be neither recorded nor tuned. If NULL, the rest is set. */
    const char *obstacle;
    KernelLaunch description;
    void *handles[LAUNCH_MAX_ARGUMENTS];
} Launch;

/* Fills in the rest from the first four members. uses_clear() frees it. */
void launch_describe(Launch *launch);

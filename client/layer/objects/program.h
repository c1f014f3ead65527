/* Programs, and what each was built from. */
#pragma once

#include "client/layer/objects/context.h"

/* What a build, a compile or a link was given. It does not change afterwards. */
typedef struct {
    Object object;
    uint64_t key;         /* the program key; 0 if the source is unknown */
    char *reason;         /* why it is unknown */
    uint64_t options_key; /* of the options of the last step */
    json_t *source;       /* NULL if it is unknown, or was left in the cache */
} Build;

typedef struct {
    Object object;
    Context *context;
    char *text;   /* if it was made from source */
    char *binary; /* if from a binary that the layer did not see being built */
    size_t binary_bytes;
    Build *build;
    uint64_t devices; /* bit i: `build` is what the context's device i has */
} Program;

/* The record is borrowed, and NULL if the program cannot be followed. It takes the text and the
 * build, which may each be NULL. */
Program *program_add(cl_program handle, cl_context context, char *text, Build *build);

/* For Program.devices. No devices means all. */
uint64_t program_device_bits(const Program *program, cl_uint count, const cl_device_id *devices);

/* Each gives NULL only for lack of memory. Headers and parts may be unknown programs. */
Build *build_new_unknown(const char *reason);
Build *build_new_from_text(const char *text, const char *options, cl_uint n_headers,
                           const cl_program *headers, const char *const *header_names);
Build *build_new_linked(const char *options, cl_uint n_parts, const cl_program *parts);

uint64_t build_options_key(const char *options);

/* A copy of the caller's own, since threads cannot share what jansson prints. */
int build_source(const Build *build, json_t **ret);

/* One kernel, with what it needs of its program. */
#pragma once

#include "tuner/rewrite/tree/tree.h"

typedef struct {
    const char *name;
    Variables parameters;
    /* Declarations that must be outermost: local memory, constants and samplers. */
    Node *shared;
    Node *body;             /* a labelled block */
    const char *attributes; /* those that fix its work-group, or "" */
    Place place;

    const char *common; /* the program's types, constants and helpers, as source */
    json_t *taken;      /* the names that `common` defines */
} Kernel;

static inline unsigned parameter_index(Variables parameters, const Variable *variable) {
    unsigned i = 0;

    while (i < parameters.count && parameters.items[i] != variable)
        i++;
    return i;
}

/* The kernel's definition. */
const char *kernel_print(const Kernel *kernel);

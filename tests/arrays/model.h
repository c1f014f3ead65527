/* An array beside a packed copy of what it should hold, kept by the plainest possible code. */
#pragma once

#include "client/library/array/array.h"

typedef struct {
    ltune_array *array;
    Format format;
    uint8_t *packed;
    uint8_t *foreign; /* for a foreign layout, what its whole buffer held at first */
} Model;

typedef struct {
    uint64_t origin[MAX_RANK], extent[MAX_RANK];
} Region;

/* Host memory that holds a region. Strides stand as the public calls take them. */
typedef struct {
    uint8_t *memory;
    size_t size, first; /* the region's first element is at memory + first */
    int64_t strides[MAX_RANK + 1];
} Host;

void random_seed(uint64_t seed);
uint64_t random_below(uint64_t limit);
uint8_t *random_bytes(size_t size);

/* Allocates and uploads random contents. */
Model model_new(cl_command_queue queue, const Layout *layout);
void model_free(Model *model);
Region model_whole(const Model *model);

/* Each does the call on the array and the same to the packed copy. */
void model_upload(Model *model, const Region *region, const Host *host);
void model_fill(Model *model, const Region *region, const uint8_t *pixel);
void model_copy(Model *to, const uint64_t *to_origin, const Model *from, const Region *region);

/* Asserts that a download changes the region's elements in host memory, and nothing else. */
void model_check_download(const Model *model, const Region *region, Host *host);

/* Reads the device's memory without the library, and asserts that it is as the layout says. */
void model_check_memory(const Model *model);

/* Random bytes, with the axes in packed order and without gaps unless `scrambled`. */
Host host_new(const Format *format, const Region *region, bool scrambled);

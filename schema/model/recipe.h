/* A choice that names no size. All zeroes in an ArrayRecipe is the plain layout.
 * Each member has a row in recipe_fields.c. */
#pragma once

#include "schema/model/problem.h"

#define MAX_ARRAYS 8
#define MAX_KERNELS 8
#define MAX_ALIGN_BYTES 65536
#define MAX_FOLD_TEXELS 1048576
#define MAX_WORK_GROUP 65536
#define MAX_STEPS 4096
#define MAX_TILE_PADDING 256
#define MAX_TILE_SIDE 256
#define MAX_BLOCK_PIXELS 16
#define MAX_PREFETCH 128
#define MAX_SPLIT 1024
#define MAX_RELAY_ITEMS 256
#define MAX_COPIES 64

/* How a kernel's writes reach an image. */
typedef enum {
    HANDOFF_DIRECT,     /* it writes the storage itself; the only choice for a buffer */
    HANDOFF_COPY,       /* image: it writes a buffer, which is then copied into the image */
    HANDOFF_VIEW,       /* image_buffer, image_from_buffer: it writes the buffer underneath */
    HANDOFF_READ_WRITE, /* image: every kernel declares it read_write */
    HANDOFF_COUNT
} Handoff;

/* How the header spreads the body over a work-item's pixels. */
typedef enum {
    LANES_UNROLLED, /* explicit aligned vectors; suits GPUs */
    LANES_LOOP,     /* for CPUs: one work-item loops over its group's pixels; width above 1 */
    LANES_COUNT
} Lanes;

/* How bytes are taken out of the words that were loaded. Each suits other arithmetic. */
typedef enum {
    UNPACK_SHIFT,
    UNPACK_VECTOR,  /* as a uchar4's components, from which weighted sums can become dot products */
    UNPACK_PERMUTE, /* with NVIDIA's own instructions, both ways; elsewhere with shifts */
    UNPACK_COUNT
} Unpack;

/* How host data reaches a layout. */
typedef enum {
    TRANSFER_AUTO,   /* not measured: the library's rule of thumb */
    TRANSFER_RECT,   /* rectangular copies */
    TRANSFER_WHOLE,  /* one copy, padding included */
    TRANSFER_REPACK, /* a tight copy, repacked on the device */
    TRANSFER_COUNT
} Transfer;

extern const Names handoff_names, transfer_names;

typedef struct {
    Storage storage;
    Order order;
    unsigned align_bytes; /* rows and planes start at multiples of this power of two; 0 is tight */
    bool odd_pitch;       /* ...and lie an odd multiple apart, which is never a power of two */
    unsigned fold_texels; /* 1D in image or image_from_buffer: the 2D width, a power of two */
    bool packed_texels;   /* 1D in any image, one channel or planar: four pixels to a texel */
    Handoff handoff;

    /* Only for buffers: */
    unsigned channel_block; /* planar: each plane holds this many channels, interleaved */
    unsigned tile_width,
        tile_height; /* such rectangles lie together, and a "row" is one of tiles */
    bool swap_axes;  /* y runs fastest, and a "row" is a column */
} ArrayRecipe;

/* The tile covers work_group[0] * vector_width by work_group[1] * steps pixels, plus its halo. */
typedef struct {
    bool used;
    Order order;
    unsigned padding_elements; /* added to each row */
} TileRecipe;

typedef struct {
    unsigned vector_width;
    Lanes lanes;
    unsigned work_group[3]; /* each at least 1 */
    unsigned steps;         /* vectors per work-item; above 1 only with a tile or a sum */
    TileRecipe tile;

    /* Only for generated kernels. 0 is off, and so is a block or split of 1. The fields above
     * must make a valid launch by themselves, since the macro header gets only those. */
    unsigned block_y, block_z; /* pixels per work-item along those axes */
    unsigned block_channels;   /* for each work-item; others take the rest of each pixel */
    unsigned prefetch;         /* vectors that a row or column kernel loads ahead */
    unsigned split;            /* work-items that share a row or column, times the work-group */
    bool relay;                /* ...and take turns at it, handing the state on */
    unsigned copies;           /* of each accumulator in a work-group's local memory */
    Unpack unpack;
    bool backwards; /* the grid's slowest axis runs from its end */
} KernelRecipe;

/* Arrays and kernels stand in their workload's order. */
typedef struct {
    unsigned n_arrays, n_kernels;
    ArrayRecipe arrays[MAX_ARRAYS];
    KernelRecipe kernels[MAX_KERNELS];
    Transfer transfer;
    bool pinned; /* transfers go through pinned host memory */
} Recipe;

bool array_recipe_equal(const ArrayRecipe *a, const ArrayRecipe *b);
bool recipe_equal(const Recipe *a, const Recipe *b);

/* The set of Feature that a caller needs to run it. */
unsigned recipe_features(const Recipe *recipe);
unsigned array_recipe_features(const ArrayRecipe *recipe);

/* Varlink types ArrayRecipe and Recipe. Readers check ranges; writers leave out defaults. */
int array_recipe_from_json(const json_t *json, ArrayRecipe *ret);
json_t *array_recipe_to_json(const ArrayRecipe *recipe);
void array_recipe_print(Text *text, const ArrayRecipe *recipe);
int recipe_from_json(const json_t *json, Recipe *ret);
json_t *recipe_to_json(const Recipe *recipe);
void recipe_print(Text *text, const Recipe *recipe);

/* "vectorWidth" and "workGroup", which several types have. */
void launch_print_fields(Text *text, const KernelRecipe *recipe);

/* A recipe as a person wrote it: an unknown key is a slip there, and is refused. */
int recipe_parse(const char *text, Recipe *ret);
int array_recipe_parse(const char *text, ArrayRecipe *ret);

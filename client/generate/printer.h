/* What the printers of one variant share. Private to this folder.
 *
 * A work-item visits a *block* of pixels: a vector along x, times its rows and slices. A *run* is
 * as many of a block's pixels as lie side by side in an array's memory. Runs move in aligned
 * *chunks* of up to 16 bytes. A *plane* holds the channels that lie side by side. */
#pragma once

#include "client/generate/generate.h"

typedef struct Printer Printer;

/* An array as one variant sees it. Axes are the domain's, which a transposed array has swapped. */
typedef struct {
    Printer *printer;
    const Parameter *parameter;
    const WorkloadArray *declared;
    const TypeInfo *type;
    ArrayCode code;
    char prefix[KERNEL_NAME_SIZE];
    bool transposed;
    bool covers; /* it has pixels at every point of the domain, so blocks line up with it */
    bool staged; /* in the local tile */
    bool held;   /* its blocks are loaded into private memory before the body runs */
    bool shared; /* `code` has only the channels that this work-item writes */
    unsigned planes;
    unsigned pixel_step;             /* elements from pixel to pixel in memory */
    unsigned per_point[3], block[3]; /* pixels for one point of the domain, and for a block */
    unsigned along, run;             /* the axis of its runs, and their length */
} Array;

struct Printer {
    Text *text;
    unsigned depth;
    const Workload *workload;
    const Kernel *kernel;
    KernelCode code;
    size_t number;
    char prefix[KERNEL_NAME_SIZE];
    Array arrays[MAX_ARRAYS];
    unsigned n_arrays;
    char snippets[64][320];
    unsigned n_snippets;
};

#define EACH_ARRAY(printer, array) \
    for (const Array *array = (printer)->arrays; array < (printer)->arrays + (printer)->n_arrays; \
         array++)

void printer_init(Printer *printer, Text *text, const KernelVariant *variant, size_t number);

/* Prints whole lines, indented by their braces. After printf's work, these are replaced:
 *
 *   $k  the kernel's prefix      $P  the parameters that every accessor starts with
 *   $o  the type of an offset    $H  the arguments for them: here, path and any images
 * and for an array:
 *   $a  its prefix               $b  the type of an element's bits
 *   $A  its member of *here      $v  the type of its value
 *   $n  its name */
__attribute__((format(printf, 2, 3))) void print(Printer *printer, const char *format, ...);
__attribute__((format(printf, 2, 3))) void print_for(const Array *array, const char *format, ...);

/* A short piece of a line, which lasts for the next 63 snippets. */
__attribute__((format(printf, 2, 3))) const char *snippet(Printer *printer, const char *format,
                                                          ...);

/* Arithmetic as snippets, without terms that change nothing. Only `plus` takes a sum. */
const char *scaled(Printer *printer, const char *factor, unsigned number);
const char *plus(Printer *printer, const char *a, const char *b);

/* Opens an unrolled loop and gives its variable, or for a count of 1 prints nothing and gives "0".
 * close_to() ends all that were opened since the printer had that depth. */
const char *open_unrolled(Printer *printer, const char *variable, unsigned count);
void close_to(Printer *printer, unsigned depth);

/* $P or $H as the user's code has them, where every name starts with lt_. */
void context_add(const Printer *printer, const char *name_prefix, bool declare, Text *text);

/* Conversions between an element's bits and its value. */
const char *decoded(const Array *array, const char *bits);
const char *encoded(const Array *array, const char *value);

/* The largest chunk that divides so many pixels of a run, in bytes. */
unsigned chunk_bytes(const Array *array, unsigned pixels);

/* The array's own axis for one of the domain's, and the reverse. */
static inline unsigned own_axis(const Array *array, unsigned axis) {
    return array->transposed && axis < 2 ? !axis : axis;
}

static inline bool array_is_buffer(const Array *array) {
    return array->code.memory == MEMORY_BUFFER;
}

static inline bool array_is_total(const Array *array) {
    return array->parameter->kind == PARAMETER_SUM;
}

static inline bool array_is_written(const Array *array) {
    return parameter_is_written(array->parameter) && !array_is_total(array);
}

/* Only what the body wrote is stored. A texel is stored whole, so an image is read first instead.
 */
static inline bool array_is_marked(const Array *array) {
    return array->parameter->partial && array_is_buffer(array);
}

static inline bool array_is_read(const Array *array) {
    return array->parameter->kind != PARAMETER_OUT && !array_is_total(array) &&
           !array_is_marked(array);
}

static inline bool array_counts_from_share(const Array *array) {
    const KernelCode *code = &array->printer->code;

    return code->share && array_is_buffer(array) &&
           array->code.channels == code->shares * code->share;
}

static inline unsigned block_pixels(const unsigned block[3]) {
    return block[0] * block[1] * block[2];
}

/* How many a block of the array has in memory, with any padding. */
static inline unsigned block_elements(const Array *array) {
    return block_pixels(array->block) * array->planes * array->code.step;
}

extern const char *const axis_names[MAX_RANK];

/* memory.c: where elements lie, and how they are loaded and stored. */
void memory_print(const Array *array);
const char *extent_of(unsigned own);
const char *image_type(const Array *array);
const char *chunk_type(const Array *array, unsigned bytes);
const char *chunk_element(const Array *array, unsigned bytes, const char *chunks,
                          const char *element);
/* The chunk whose elements start there, put together with shifts. */
const char *chunk_packed(const Array *array, unsigned bytes, const char *start);
void chunks_store_print(const Array *array, const char *address, const char *from, unsigned pixels);
/* A condition, or NULL if such runs are always aligned. */
const char *runs_aligned(const Array *array, unsigned pixels);
/* Opens loops over a block's runs, and gives the address and the number of each. */
void runs_open(const Array *array, const char **ret_place, const char **ret_number);
/* The number of the run that holds a pixel of the block, given as three offsets. */
const char *run_number(const Array *array, const char *plane, const char *const offsets[3]);
unsigned runs_count(const Array *array);

/* borders.c */
void borders_print(Printer *printer, unsigned borders);
const char *border_functions(const Array *array);
const char *border_bits(const Array *array);

/* reads.c, held.c, writes.c, totals.c and tile.c print an array's accessors. */
void reads_print(const Array *array);
void hold_print(const Array *array);
unsigned held_chunks(const Array *array);
void writes_print(const Array *array);
void totals_print(const Array *array);
unsigned total_lanes(const Array *array);
void tile_element_print(const Array *array);
void tile_stage_print(const Array *array);

/* macros.c: what users write, and the functions that all variants share. */
void macros_print(Printer *printers, size_t n, bool variadic);

/* names.c. An alias makes a name with that suffix stand for one of the workload's arrays. */
bool is_built_in(const char *name, size_t length);
void alias_print(const Printer *printer, const char *name, const char *suffix, unsigned array);

/* kernel.c: a variant's share of the first and the last part of a program. */
void accessors_print(Printer *printer);
void kernel_print(Printer *printer, const char *name);

/* visits.c: statements of a kernel that run the body. `x0`, `y0` and `z0` name a block's start. */
typedef struct {
    const char *state; /* a pointer to it, or with `per_lane` to the first of them; or NULL */
    bool per_lane;
    bool dry;      /* nothing is stored */
    bool held;     /* arrays that are held have this block loaded */
    bool unstored; /* a block's results are collected, and the caller stores them */
} Visit;

bool has_block_path(const Printer *printer);
void fits_print(Printer *printer);
void origin_print(Printer *printer, const char *x);
void visit_pixel_print(Printer *printer, const Visit *visit, const char *x, const char *y,
                       const char *z);
void visit_block_print(Printer *printer, const Visit *visit);
/* Pixel by pixel, each with a state of its own. It leaves its scopes open. */
void visit_lanes_print(Printer *printer, const Visit *visit);
/* The block at x0, y0 and z0 by the path that suits it. Its start must lie before the end. */
void visit_any_print(Printer *printer, const Visit *visit);
/* Opens a loop over the pixels of the block along one axis, and gives their position. */
const char *open_pixels(Printer *printer, unsigned axis);
const char *block_fits(Printer *printer);
/* The first position along an axis that is visited, and what is added to a position in the grid. */
const char *domain_begin(Printer *printer, unsigned axis);
const char *from_origin(Printer *printer, unsigned axis, const char *position);
/* The work-item's place along an axis of the grid, and the same counted in blocks of pixels. */
const char *grid_id(Printer *printer, unsigned axis);
const char *grid_position(Printer *printer, unsigned axis);
/* Whether z0 and w exist, as " && ...". */
const char *and_slab_exists(Printer *printer);

/* walks.c, scans.c and loops.c: which blocks a work-item visits. */
void pixel_walk_print(Printer *printer);
void group_walk_print(Printer *printer);
void group_start_print(Printer *printer, const char *across, const char *down);
void group_finish_print(Printer *printer);
void scan_walk_print(Printer *printer);
void loop_walk_print(Printer *printer);

/* usage.c: the comment that tells a person how to launch a kernel. */
void usage_print(Text *text, const Plan *plan, unsigned kernel, const char *name);

/* What to change in an ordinary kernel: integers and enums only, and none of the user's data.
 * All zeroes changes nothing. Plain data: copy by assignment. */
#pragma once

#include "schema/ordinary/launch.h"

#define BLOCK_MAX_ITEMS 65536   /* in a loop */
#define BLOCK_MAX_LOCKSTEP 4096 /* each has its own copy of the variables */
#define BLOCK_MAX_UNROLLED 64   /* each has its own copy of the code */
#define LAYOUT_MAX_UNIT_BYTES 1024

/* A buffer is seen as rows of `row_units` units. The last row may be short. */
typedef enum {
    LAYOUT_PLAIN,
    LAYOUT_PITCHED,    /* unit (row, column) lies at row * (row_units + pad_units) + column */
    LAYOUT_TRANSPOSED, /* at column * (rows + pad_units) + row; see below */
    LAYOUT_BUFFER, /* an image's pixels in a buffer, as clEnqueueCopyImageToBuffer leaves them */
    LAYOUT_IMAGE,  /* a read-only buffer as a 2D image: a unit (1 to 16 bytes) is a pixel */
    LAYOUT_KIND_COUNT
} LayoutKind;

/* Transposing also gives planes (a row is one struct or pixel), blocks of planes (the same, with
 * `block_rows`), strips of columns (a unit is several elements) and tiles (both). Unused fields are
 * 0. */
typedef struct {
    LayoutKind kind;
    unsigned unit_bytes; /* a power of two */
    unsigned row_units;
    unsigned pad_units;
    unsigned block_rows; /* transposed: a power of two; each such run of rows is transposed alone */
} MemoryLayout;

/* How one work-item does a block of the application's work-items. */
typedef enum {
    BLOCK_LOOP,     /* one after another, for a CPU's compiler to vectorise along axis 0 */
    BLOCK_LOCKSTEP, /* the same, but the kernel's own loops go outside the loop over the block */
    BLOCK_UNROLLED, /* statement by statement with no loop, so that loads overlap; for GPUs */
    BLOCK_MANNER_COUNT
} BlockManner;

/* Drivers differ in how they convert normalised channels. They also differ in what a sampler with
 * no addressing mode reads outside the image. tuner/rewrite/steps/texel.h has the formulas. */
#define TEXEL_READ_FORMULAS 4
#define TEXEL_WRITE_FORMULAS 3

/* Axes are those of the new launch, after `swap_axes`. Neither a block nor a work-group has to
 * divide the grid. */
typedef struct {
    unsigned local[3]; /* all 0: the application's own, or with a block the driver's */
    bool swap_axes;    /* the grid's first two axes change places; belongs to the work-group step */

    uint64_t constants; /* bit i: integer argument i becomes the value that it has in the launch */
    bool restricted;    /* pointers become restrict */
    bool fixed_grid;    /* the grid becomes constants; see ordinary_recipe_fixes_grid() */

    unsigned block[3]; /* 0 and 1 both mean none */
    BlockManner manner;
    bool spread; /* unrolled: a block's items along axis 0 lie local[0] apart, not side by side */

    /* With a fixed grid, and an unrolled block or none: neighbouring accesses to a restrict buffer
     * become one of up to 16 bytes. With another block: the kernel's vectors are not taken apart.
     */
    bool wide;

    MemoryLayout layouts[LAUNCH_MAX_ARGUMENTS];
    unsigned read_formula, write_formula; /* for LAYOUT_BUFFER */
} OrdinaryRecipe;

bool ordinary_recipe_equal(const OrdinaryRecipe *a, const OrdinaryRecipe *b);
bool ordinary_recipe_has_block(const OrdinaryRecipe *recipe);
/* Whether it can serve only the grid that it is applied for. */
bool ordinary_recipe_fixes_grid(const OrdinaryRecipe *recipe);
bool ordinary_recipe_has_layouts(const OrdinaryRecipe *recipe);

/* Writers leave out defaults, and readers check ranges. The Varlink types:
 *
 *   type MemoryLayout (argument: ?int, kind: (plain, pitched, transposed, buffer, image),
 *       unitBytes: ?int, rowUnits: ?int, padUnits: ?int, blockRows: ?int)
 *   type OrdinaryRecipe (local: ?[]int, swapAxes: ?bool, constants: ?[]int, restricted: ?bool,
 *       fixedGrid: ?bool, block: ?[]int, manner: ?(loop, lockstep, unrolled), spread: ?bool,
 *       layouts: ?[]MemoryLayout, readFormula: ?int, writeFormula: ?int, wide: ?bool) */
json_t *ordinary_recipe_to_json(const OrdinaryRecipe *recipe);
int ordinary_recipe_from_json(const json_t *json, OrdinaryRecipe *ret);
json_t *memory_layout_to_json(const MemoryLayout *layout);
int memory_layout_from_json(const json_t *json, MemoryLayout *ret);

/* Equal layouts of one memory object hold the same bytes in the same places, in any kernel. */
bool memory_layout_equal(const MemoryLayout *a, const MemoryLayout *b);

/* Whether a transposition of such rows gives what people call planes. */
static inline bool rows_make_planes(uint64_t row_units, uint64_t unit_bytes) {
    return row_units <= 32 && unit_bytes <= 16;
}

/* Failing that, whether it gives tiles: a unit wide, and a block of rows high. */
static inline bool blocks_make_tiles(uint64_t block_rows, uint64_t unit_bytes) {
    return block_rows > 0 && unit_bytes >= 8;
}

/* Whether the layout can hold this argument's memory. The calls below take only one that can. */
int memory_layout_check(const MemoryLayout *layout, const LaunchArgument *memory);

/* With padding, for an object of `plain_bytes`. */
uint64_t memory_layout_bytes(const MemoryLayout *layout, uint64_t plain_bytes);

/* Pitched and transposed: unit (row, column) lies at
 * (row >> block_shift) * block + (row & ((1 << block_shift) - 1)) * row + column * column,
 * and the first term is absent if block_shift is 0. */
typedef struct {
    uint64_t rows;
    uint64_t row, column, block; /* strides, in units */
    unsigned block_shift;
} LayoutStrides;
LayoutStrides memory_layout_strides(const MemoryLayout *layout, uint64_t plain_bytes);

/* The image to create for LAYOUT_IMAGE. clEnqueueCopyBufferToImage fills it. */
ImageDescription memory_layout_image(const MemoryLayout *layout, uint64_t plain_bytes);

/* "in planes of 7 fields of 4 bytes", for people. */
void memory_layout_describe(const MemoryLayout *layout, char *ret, size_t size);

/* One program converts all pitched and transposed layouts, both ways. */
extern const char layout_conversion_source[];
typedef struct {
    const char *kernel; /* takes (from, to, ulong8 shape) */
    uint64_t shape[8];
    size_t global[2], local[2];
} LayoutConversion;
LayoutConversion memory_layout_conversion(const MemoryLayout *layout, uint64_t plain_bytes,
                                          bool to_plain);

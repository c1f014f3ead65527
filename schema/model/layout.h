/* A recipe applied to one array. Daemon, worker and client all get their strides here. */
#pragma once

#include "schema/model/recipe.h"

/* What a kernel reads from an image. Ours all hold unsigned integers. */
typedef enum { TEXELS_UNSIGNED, TEXELS_SIGNED, TEXELS_FLOAT, TEXELS_UNORM, TEXELS_SNORM } Texels;

/* `map` says where each element lies. The strides repeat it in bytes, as callers are told it.
 *
 * Every image is one 2D image (1D for image_buffer) of unsigned integer texels over these same
 * bytes: its rows are the array's rows, with further axes and then planes stacked below. A 1D array
 * is folded into rows of fold_texels, and each of its planes starts a new row. */
typedef struct {
    Format format;
    ArrayRecipe recipe; /* with one channel its order is always interleaved */
    Order order_asked;  /* what callers are told; differs only with one channel */
    IndexMap map;
    uint64_t stride_bytes[MAX_RANK]; /* 0 past the rank; of a split axis, within a block */
    uint64_t channel_stride_bytes;
    uint64_t size_bytes;   /* from the first element */
    uint64_t offset_bytes; /* of the first element in its buffer; 0 unless foreign */
    bool foreign;          /* the caller's memory: only `map` holds, and the gaps are not ours */
    struct {
        unsigned components; /* 1, 2 or 4; 0 for a buffer */
        Texels texels;
        uint64_t width_texels, height_texels, pitch_bytes;
    } image;
} Layout;

/* Fails, with the reason, if the recipe has no meaning for the format. One channel is always laid
 * out as interleaved. A buffer's alignment shrinks until it adds at most a quarter to a row. */
int layout_compute(const Format *format, const ArrayRecipe *recipe, Layout *ret);

/* A buffer in any order of parts, also one that no recipe names. Its `recipe` is all zeroes. */
int layout_from_parts(const Format *format, const IndexPart *parts, unsigned n_parts, Layout *ret);

/* A buffer that the caller laid out. `stride_bytes` has an entry for each axis and then one for the
 * channels. Fails, with the way out, if elements overlap, run backwards or are misaligned. Its
 * `recipe` is the nearest one, and suits a pin. */
int layout_from_strides(const Format *format, uint64_t offset_bytes, const int64_t *stride_bytes,
                        Layout *ret);

/* The caller's own 2D image, or with STORAGE_IMAGE_BUFFER its 1D one: a pixel to a texel. */
int layout_from_image(const Format *format, Storage storage, Texels texels, Layout *ret);

/* Whether each row lies as in the layout's recipe, so that at most offset and pitches differ. */
bool layout_rows_follow_recipe(const Layout *layout);

/* Whether that storage can hold that many channels in that order. */
bool order_has_meaning(Order order, Storage storage, unsigned channels);

/* Whether it is a 1D array in a 2D image, whose recipe needs fold_texels. */
bool array_is_folded(const Format *format, Storage storage);

/* The plain layout: a tight, interleaved buffer. */
Layout layout_packed(const Format *format);

/* Whether both put every element at the same byte, whatever their storage. */
bool layout_same_strides(const Layout *a, const Layout *b);

/* Bytes beyond the packed size, as a share of it, rounded up. */
unsigned layout_padding_percent(const Layout *layout);

/* Varlink type Layout. `kernel` may be NULL: width 1 and no work-group. */
json_t *layout_to_json(const Layout *layout, const KernelRecipe *kernel);
void layout_print(Text *text, const Layout *layout, const KernelRecipe *kernel);

/* What image calls do to a pixel, in plain arithmetic.
 *
 * The language lets drivers differ, so the tuner tries each formula against the driver.
 *   Reads, by formula % 2: a normalised code is divided by the largest (0), or multiplied by its
 *     reciprocal (1).
 *   Reads, by formula / 2: outside the image, a sampler with no addressing mode gives the border's
 *     colour (0), or the nearest pixel (1).
 *   Writes: a value times the largest code is rounded to a float and then to the nearest even code
 *     (0), has a half added and is cut (1), or is rounded only once (2). Formula 1 also cuts half
 *     floats, where the others round them. */
#pragma once

#include "schema/ordinary/variant.h"
#include "tuner/rewrite/tree/tree.h"

typedef struct {
    const char *channels; /* in memory: of r, g, b, a, or i and l for intensity and luminance */
    const Type *number;   /* of one channel */
    unsigned largest;     /* the code for 1.0, or 0 if it is not normalised */
} TexelFormat;

/* False for a format that cannot be imitated. */
bool texel_format(const ImageDescription *image, TexelFormat *ret);
/* The type of the lanes that the matching calls read and write. */
const Type *texel_lane(const TexelFormat *format);
/* What a buffer of such pixels points to. */
const Type *texel_element(const TexelFormat *format);

/* These add statements to `out`. `offset` is in bytes, and has no effects. */
Node *texel_read(const TexelFormat *format, unsigned formula, Variable *buffer, const Node *offset,
                 Node *out);
void texel_write(const TexelFormat *format, unsigned formula, Variable *buffer, const Node *offset,
                 const Node *colour, Node *out);
Node *texel_border(const TexelFormat *format);

void image_measure(const ImageDescription *image, ArgumentAnalysis *ret);
/* For get_image_width() and its kin. The call itself if its answer is the driver's to give. */
Node *image_query_answer(Node *call, const ImageDescription *image);

/* The geometry of a copy, wherever its two sides lie. */
#pragma once

#include "schema/model/layout.h"

/* Where the elements of one side lie: an index map in bytes, seen from a region's first element.
 * Only host memory has negative strides, and only buffers have blocks. */
typedef struct {
    int64_t offset, stride[N_AXES];
    struct {
        uint32_t size, phase; /* size 0 unless the axis is split; where in a block it starts */
        int64_t gap;          /* what crossing into the next block adds to the stride */
    } block[N_AXES];
    bool foreign; /* what lies between the elements is not ours to touch */
} View;

typedef struct {
    unsigned element_bytes;
    uint64_t extent[N_AXES];
    View to, from;
} Copy;

/* A region as the public calls take it, checked, with both sides as they are in the layout.
 * Returns 0 if it is empty and 1 if not. */
int copy_from_region(const Layout *layout, const uint64_t *origin, const uint64_t *extent,
                     Copy *ret);

uint64_t copy_bytes(const Copy *copy);
Copy copy_reversed(const Copy *copy);

bool copy_has_blocks(const Copy *copy);

/* A view of the copy's elements with no gaps. */
View copy_tight_view(const Copy *copy, bool planar);

/* From a view's first byte to past its last. */
uint64_t copy_reach_bytes(const Copy *copy, const View *view);

/* Joins the pixel axes that continue one another on both sides, which have no blocks. */
void copy_join_axes(Copy *copy);

/* If the rows of both sides are the same unbroken bytes, makes it a copy of bytes whose first axis
 * is as long as can be. */
bool copy_to_rows(Copy *copy);

/* The same copy with x and y exchanged. */
Copy copy_swap_axes(const Copy *copy);

/* Makes one element of neighbours along the axis, up to `most_bytes`, for as long as both sides
 * hold them together and aligned. */
void copy_widen(Copy *copy, unsigned axis, unsigned most_bytes);

/* If both sides are interleaved with no gaps, counts the channels as part of x. */
void copy_fold_channels(Copy *copy);

/* A copy cut into pieces of at most `most` elements along each axis. */
uint64_t copy_count_pieces(const Copy *copy, const uint64_t most[N_AXES]);
Copy copy_piece(const Copy *copy, const uint64_t most[N_AXES], uint64_t index);

/* Neither side may have blocks. */
void copy_on_host(const Copy *copy, void *to, const void *from);

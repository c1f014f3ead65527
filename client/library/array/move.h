/* The geometry of a copy, wherever its two sides lie. */
#pragma once

#include "schema/model/layout.h"

/* Where the elements of one side lie, in bytes. Only host memory has negative strides. */
typedef struct {
    int64_t offset, stride[N_AXES];
} View;

typedef struct {
    unsigned element_bytes;
    uint64_t extent[N_AXES];
    View to, from;
} Move;

/* A region as the public calls take it, checked, with both sides as they are in the layout.
 * Returns 0 if it is empty and 1 if not. */
int move_from_region(const Layout *layout, const uint64_t *origin, const uint64_t *extent,
                     Move *ret);

uint64_t move_bytes(const Move *move);
Move move_reversed(const Move *move);

/* A view of the move's elements with no gaps. */
View move_tight_view(const Move *move, bool planar);

/* From a view's first byte to past its last. */
uint64_t move_reach_bytes(const Move *move, const View *view);

/* Joins the pixel axes that continue one another on both sides. */
void move_join_axes(Move *move);

/* If the rows of both sides are the same unbroken bytes, makes it a move of bytes whose first axis
 * is as long as can be. */
bool move_to_rows(Move *move);

/* A move cut into pieces of at most `most` elements along each axis. */
uint64_t move_count_pieces(const Move *move, const uint64_t most[N_AXES]);
Move move_piece(const Move *move, const uint64_t most[N_AXES], uint64_t index);

void move_on_host(const Move *move, void *to, const void *from);

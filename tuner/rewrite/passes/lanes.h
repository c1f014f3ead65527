/* Runs a block of work-items, its lanes, through a kernel together. What is the same for all of
 * them is done once; a loop or a branch that is, goes around the work of all. */
#pragma once

#include "tuner/rewrite/tree/tree.h"

typedef struct {
    Variable *id;   /* as the item's code has it */
    Node *first;    /* lane 0's id */
    Node *count;    /* lanes in this block */
    unsigned most;  /* and in any block */
    unsigned apart; /* from one lane's id to the next */
} LaneAxis;

/* The result has loops over the lanes, which must be a whole group if there are barriers: those
 * that all reach together are dropped. With `unrolled`, it has a copy of each statement for each
 * lane, and one of each such barrier. What is left `divergent` is run by each lane alone. */
Node *lanes_expand(Node *item, const LaneAxis axes[3], bool unrolled);

/* Whether work-items that differ only in this id would share a loop. */
bool lanes_share_loop(Node *item, Variable *id);

/* The hint for a loop whose turns are different work-items, or NULL. */
const char *lanes_loop_hint(Node *body);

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

/* A barrier that all lanes reach together is dropped. The result has loops over the lanes, or with
 * `unrolled` a copy of each statement for each lane.
 */
Node *lanes_expand(Node *item, const LaneAxis axes[3], bool unrolled);

/* Whether work-items that differ only in this id would share a loop. */
bool lanes_share_loop(Node *item, Variable *id);

/* The hint for a loop whose turns are different work-items, or NULL. */
const char *lanes_loop_hint(Node *body);

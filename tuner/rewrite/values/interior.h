/* The interior of a grid: the box of work-items in which guards, clamps and wrap-arounds do
 * nothing. Code for it alone has plain addresses and no branches. */
#pragma once

#include "tuner/rewrite/values/simplify.h"

/* `ids` have the whole grid's bounds. Any box would be right, since code is simplified for the box
 * that it is given. */
void interior_find(const Node *item, const Simplifier *how, Variable *const ids[3], Range ret[3]);

/* A simplified and pruned copy that is right for ids inside the box. */
Node *item_specialise(const Node *item, const Simplifier *how, Variable *const ids[3],
                      const Range box[3]);

/* Says that code would be simpler if the form were known to be negative, or known not to be. */
void interior_settle(const Form *form);
void interior_reset(void);

/* Follows the values of integers through a kernel. It settles the tests that ranges decide, and
 * unrolls short loops. Floating-point expressions stay as they are written. */
#pragma once

#include "tuner/rewrite/values/form.h"

typedef struct Simplifier {
    /* A loop is unrolled if it has this many turns at most, and leaves no loop and this many nodes.
     */
    unsigned unroll_turns;
    size_t unroll_nodes;
    /* A long loop with no more nodes than this does several turns at once, whose loads can be
     * joined. */
    size_t batch_nodes;
    /* Writes a sum in place of a variable that holds it, so that lanes need not store it. */
    bool spells_out;

    /* May be NULL. Gives what stands for an access. `offset` is NULL if it has effects. */
    Node *(*on_access)(const struct Simplifier *simplifier, Node *access, const Form *offset);
    void *context;

    /* For on_access: the loops around it, and the counter of the innermost, or NULL. */
    unsigned depth;
    const Atom *counter;
    Wide step;
    bool in_steps; /* of a loop, where nothing can be declared */
} Simplifier;

/* After a refusal, or before memory is released. */
void simplifier_reset(void);

void simplify(Node *body, const Simplifier *how);

/* Changes to a tree that keep its meaning, and that several steps share. */
#pragma once

#include "tuner/rewrite/tree/kernel.h"

/* Puts helpers' bodies in place of their calls. Also moves a simple `i++` out of the statement that
 * it is in, so that indexes have no effects. */
void inline_helpers(Node *body);

/* Turns the ways out of a labelled block into branches where it can, and then drops the label. */
void exits_restructure(Node *block);
/* The same for every `continue`, and for do { ... } while (0). */
void loops_restructure(Node *body);
bool always_exits(const Node *block);

/* Gives each lane of a short vector a variable of its own. */
void vectors_split(Node *body, bool coordinates_only);

/* Turns each access to the buffer that may not lie within one unit into one for each number.
 * With `units_whole`, one of a unit's size stays, and its alignment is the caller's to prove. */
void accesses_split(Node *body, const Variable *buffer, uint64_t unit_bytes, bool units_whole);

/* The same for all but long vectors, and only if every such access can be split. */
void short_accesses_split(Node *body, const Variable *buffer);

/* Joins neighbouring accesses to a restrict buffer. Returns whether it joined any. */
bool accesses_merge(Node *body, Variable *buffer, uint64_t size_bytes, bool written);

/* Asks the compiler to unroll the loops that only load, so that many loads are under way at once.
 */
void loads_overlap(Node *body);

/* Makes each store a statement of its own, so that all of a block's loads can go before it. */
void stores_separate(Node *node);
/* Keeps in a variable what every turn of a loop stores to one place of a restrict buffer. */
void stores_promote(Node *body);

/* Writes accesses as the language does. It simplifies on the way. */
void accesses_lower(Node *body);

/* Sets bit i for each parameter whose traced memory the kernel may read, or write. */
void accesses_classify(const Node *body, Variables parameters, uint64_t *read, uint64_t *written);

/* Sets `run_time` on the conversions to floats that simplify() must not give a constant. */
void conversions_protect(Node *body);

/* Removes variables that nothing needs, and statements that do nothing. */
void prune(Node *body);

/* Turns every use of a buffer argument into a NODE_ACCESS, and the pointers that derive from it
 * into offsets. Refuses, with the tree half changed, if there is a use that it cannot follow. */
void buffer_trace(Node *body, Variable *parameter);

/* Sets each variable's `mask`: bit i says that what argument i points to can reach its value.
 * Returns the arguments whose contents can reach an address, a branch around one, a loop or a
 * divisor. */
uint64_t steering_arguments(Node *body, Variables parameters);

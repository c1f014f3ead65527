/* Integers as sums: a constant, plus multiples of atoms. Rows and columns, strides, and whether a
 * bound can be crossed are all read from these. */
#pragma once

#include "tuner/rewrite/tree/tree.h"

#define MAX_OPERANDS 3

/* A value that is not taken apart. It is one of three things. */
typedef struct {
    const Type *type;
    Range range;
    unsigned order;  /* of creation */
    unsigned weight; /* about how many nodes it prints as */

    Variable *variable; /* what this holds until it is next set */
    const Form *start;  /* of a loop's counter */

    const Node *node; /* an expression that means this only where it stands */

    const char *sign; /* an operator or a builtin, applied to forms */
    const Form *operands[MAX_OPERANDS];
} Atom;

typedef struct {
    const Atom *atom;
    Wide factor;
} Term;

/* Never changed once it is made. */
struct Form {
    LIST(Term) terms; /* in the order of their atoms */
    Wide constant;
};

const Form *form_constant(Wide value);
const Form *form_of_variable(Variable *variable, Range range, const Form *start);
const Form *form_of_node(const Node *node, Range range);
/* `operands` ends in NULL if there are fewer than the most. */
const Form *form_of_operation(const char *sign, const Type *type, const Form *const *operands,
                              Range range);

/* a + factor * b */
const Form *form_add(const Form *a, Wide factor, const Form *b);
const Form *form_scale(const Form *form, Wide factor);
const Form *form_shift(const Form *form, Wide addend);
/* The same value modulo the type's range, with the smallest numbers. NULL if they are still large.
 */
const Form *form_reduce(const Form *form, const Type *type);
/* The value that the type holds for it, or NULL if that wraps for some atoms and not for others. */
const Form *form_within(const Form *form, const Type *type);

/* Rounds down. False if the remainder would need more than 32 bits to work out. */
bool form_divide(const Form *form, Wide divisor, const Form **ret_quotient,
                 const Form **ret_remainder);
/* NULL unless each of its numbers is a multiple. */
const Form *form_divide_exactly(const Form *form, Wide divisor);

bool form_equal(const Form *a, const Form *b);
bool form_same_terms(const Form *a, const Form *b);
const Atom *form_as_atom(const Form *form); /* or NULL */
Wide form_factor(const Form *form, const Atom *atom);
unsigned form_weight(const Form *form);
/* Whether its atoms' variables still hold them, so that it can be written here. */
bool form_is_current(const Form *form);

/* In int if nothing can overflow that, and otherwise in 64 bits. */
Node *form_write(const Form *form);

/* Under what is assumed now. */
Range form_range(const Form *form);
void form_assume_not_negative(const Form *form);

/* What is assumed or derived after a mark is forgotten on going back to it. */
size_t knowledge_mark(void);
void knowledge_forget(size_t mark);
void knowledge_reset(void);

static inline Range type_range(const Type *type) {
    return (Range){type_least(type), type_most(type)};
}

static inline bool range_fits(Range range, const Type *type) {
    return range.least >= type_least(type) && range.most <= type_most(type);
}

static inline Range range_join(Range a, Range b) {
    return (Range){MIN(a.least, b.least), MAX(a.most, b.most)};
}

static inline Wide wide_size(Wide value) {
    return value < 0 ? -value : value;
}

static inline Wide divide_down(Wide value, Wide divisor) {
    return value / divisor - (value % divisor != 0 && (value < 0) != (divisor < 0));
}

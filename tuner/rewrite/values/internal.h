/* What the simplifier's files share. */
#pragma once

#include "tuner/rewrite/values/interior.h"

/* variables.c: what each variable holds at the point that has been reached. */
typedef struct {
    size_t changes, knowledge;
} Mark;

Mark state_mark(void);
void state_restore(Mark mark);
bool variable_is_followed(const Variable *variable);
/* Current, and right modulo the type's range. */
const Form *variable_value(Variable *variable);
Range variable_range(Variable *variable);
void variable_set(Variable *variable, const Form *value); /* NULL: anything */
void variables_forget(Variables variables);
Variables variables_assigned(const Node *node);

/* integers.c. These take nodes whose kids are simplified. */
Node *integer_simplify(Node *node, bool in_address, bool spells_out);
/* The value itself, of a node that has a form. */
const Form *exact_value(const Node *node);
/* For <, <=, > and >=: a form that is not negative just when the test holds. Otherwise NULL. */
const Form *test_margin(const Node *test);
void test_assume(const Node *test, bool holds);

/* expressions.c */
Node *expression_simplify(Simplifier *s, Node *node);
/* The same for an expression or a declaration that is a whole statement. */
void effect_simplify(Simplifier *s, Node *node, Node *out);
/* Whether a simplified test is known, and how. */
bool test_is_settled(const Node *test, bool *ret);

/* statements.c and loops.c add the simplified statements to `out`. */
void statements_simplify(Simplifier *s, const Node *block, Node *out);
void loop_simplify(Simplifier *s, Node *loop, Node *out);

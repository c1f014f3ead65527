/* Unrolls a loop, or else finds its counter and what moves in step with that. */
#include "tuner/rewrite/values/internal.h"

#define MAX_PEELED_TURNS 4
#define BATCH_TURNS 4

/* A variable to which every turn adds the same number, once. */
typedef struct {
    Variable *variable;
    Wide step;
    const Form *start; /* right modulo its type's range */
    Range start_range;
} Progression;

typedef LIST(Progression) Progressions;

static bool unroll(Simplifier *s, const Node *loop, Node *out) {

    Node *turns = BLOCK(NULL);
    Mark mark = state_mark();
    size_t size = 0;
    bool holds;

    for (unsigned turn = 0;
         test_is_settled(expression_simplify(s, tree_copy(KID(loop, 0))), &holds); turn++) {
        Node *one = BLOCK(NULL);
        if (!holds) {
            block_add(out, turns);
            return true;
        }
        if (turn == s->unroll_turns)
            break;
        statements_simplify(s, tree_copy(BLOCK(KID(loop, 1), KID(loop, 2))), one);
        size += tree_size(one);
        if (size > s->unroll_nodes || tree_has_loops(one) || tree_breaks_out(one))
            break;
        block_add(turns, one);
    }
    state_restore(mark);
    return false;
}

static unsigned times_listed(Variables variables, const Variable *variable) {
    unsigned count = 0;

    EACH (each, variables)
        count += *each == variable;
    return count;
}

static bool is_listed(const Node *node, const void *variables) {
    return node->kind == NODE_VARIABLE &&
           times_listed(*(const Variables *)variables, node->variable);
}

static void progressions_find(Simplifier *s, const Node *block, Variables assigned,
                              Progressions *ret) {
    EACH (each, block->kids) {
        const Node *node = *each;
        bool adds = node->kind == NODE_STEP || node_is(node, NODE_ASSIGN, "+= -=");
        Variable *variable =
            adds && KID(node, 0)->kind == NODE_VARIABLE ? KID(node, 0)->variable : NULL;
        if (!variable || !variable_is_followed(variable) || variable->type->bytes < 4 ||
            times_listed(assigned, variable) != 1)
            continue;
        Wide step = 1;
        if (node->kind == NODE_ASSIGN) {
            if (tree_has_effects(KID(node, 1)) || tree_reads_memory(KID(node, 1)) ||
                tree_find(KID(node, 1), is_listed, &assigned))
                continue;
            /* Variables of the loop's own have no value yet, so they give no constant. */
            Mark mark = state_mark();
            bool constant = node_constant(expression_simplify(s, tree_copy(KID(node, 1))), &step);
            state_restore(mark);
            if (!constant || step == 0 || wide_size(step) > INT32_MAX)
                continue;
        }
        APPEND(*ret, (Progression){variable, *node->text == '+' ? step : -step,
                                   variable_value(variable), variable_range(variable)});
    }
}

/* Gives the counter an atom that never falls behind its start. That holds if the test, or a part of
 * it, stops the counter before it can wrap. Returns that part's margin, or NULL. */
static const Form *counter_try(Simplifier *s, const Node *test, const Progression *counter) {
    if (node_is(test, NODE_BINARY, "&&")) {
        const Form *margin = counter_try(s, KID(test, 0), counter);
        return margin ? margin : counter_try(s, KID(test, 1), counter);
    }
    if (!tree_find_use(test, counter->variable) || tree_has_effects(test))
        return NULL;
    Range range = type_range(counter->variable->type);
    *(counter->step > 0 ? &range.least : &range.most) =
        counter->step > 0 ? counter->start_range.least : counter->start_range.most;
    const Form *value = form_of_variable(counter->variable, range, counter->start);
    variable_set(counter->variable, value);

    const Form *margin = test_margin(expression_simplify(s, tree_copy(test)));
    Wide factor = margin ? form_factor(margin, form_as_atom(value)) : 0;
    if (factor * counter->step < 0) {
        Wide reach =
            divide_down(form_range(form_add(margin, -factor, value)).most, wide_size(factor));
        Wide after = (counter->step > 0 ? reach : -reach) + counter->step;
        if (range_fits((Range){after, after}, counter->variable->type))
            return margin;
    }
    variable_set(counter->variable, NULL);
    return NULL;
}

static bool is_steady(const Form *form, Variables assigned) {
    EACH (term, form->terms) {
        if (term->atom->node || times_listed(assigned, term->atom->variable))
            return false;
        for (unsigned i = 0; i < MAX_OPERANDS && term->atom->operands[i]; i++)
            if (!is_steady(term->atom->operands[i], assigned))
                return false;
    }
    return true;
}

/* The margin of the test before the first turn, or NULL unless only the counter's steps change it.
 */
static const Form *first_margin(const Progression *counter, const Form *margin, Variables assigned,
                                Wide *ret_step) {
    const Form *value = counter->variable->value,
               *start = form_within(counter->start, counter->variable->type);
    Wide factor = form_factor(margin, form_as_atom(value));
    const Form *rest = form_add(margin, -factor, value);

    *ret_step = wide_size(factor * counter->step);
    return start && is_steady(rest, assigned) ? form_add(rest, factor, start) : NULL;
}

/* The number of turns, if it is the same for every work-item; or else 0. */
static Wide turns_count(const Node *loop, const Progression *counter, const Form *margin,
                        Variables assigned) {
    Wide step;
    const Form *first = first_margin(counter, margin, assigned, &step);

    if (!first || first->terms.count || first->constant < 0 ||
        node_is(KID(loop, 0), NODE_BINARY, "&&"))
        return 0;
    return first->constant / step < INT32_MAX ? first->constant / step + 1 : 0;
}

/* A loop of a few turns at most becomes branches, one inside the other. */
static bool peel(Simplifier *s, const Node *loop, Progressions all, Variables assigned, Node *out) {
    Wide turns = MAX_PEELED_TURNS + 1, step;
    Node *nest = BLOCK(NULL);

    if (!s->unroll_turns || tree_breaks_out(KID(loop, 1)) || tree_has_loops(KID(loop, 1)) ||
        tree_has_effects(KID(loop, 0)) || tree_find_sync(loop))
        return false;
    EACH (counter, all) {
        Mark mark = state_mark();
        variables_forget(assigned);
        const Form *margin = counter_try(s, KID(loop, 0), counter);
        const Form *first = margin ? first_margin(counter, margin, assigned, &step) : NULL;
        if (first)
            turns = MIN(turns, divide_down(form_range(first).most, step) + 1);
        state_restore(mark);
    }
    if (turns > MAX_PEELED_TURNS || turns * tree_size(loop) > s->unroll_nodes)
        return false;
    for (; turns > 0; turns--)
        nest = BLOCK(node_if(tree_copy(KID(loop, 0)),
                             BLOCK(tree_copy(BLOCK(KID(loop, 1), KID(loop, 2))), nest), NULL));
    statements_simplify(s, nest, out);
    return true;
}

/* Makes the loop count from 0, so that neighbouring work-items can take its turns together. */
static const Form *turns_add(Node *loop, Wide turns, Node *out) {
    Variable *turn = variable_new("turn", type_int);
    Node *model = node_count(turn, node_number(type_int, 0), node_number(type_int, turns), NULL);

    turn->assignments = 1;
    block_add(out, KID(model, 0));
    KID(loop, 0) = KID(KID(model, 1), 0);
    block_add(KID(loop, 2), KID(KID(model, 1), 2));
    variable_set(turn, form_of_variable(turn, (Range){0, turns}, form_constant(0)));
    return turn->value;
}

/* Returns how many of the old turns each new one does. */
static unsigned turns_batch(const Simplifier *s, Node *loop, Wide turns) {
    Node *one = BLOCK(KID(loop, 1), KID(loop, 2));

    if (turns < 2 * BATCH_TURNS || turns % BATCH_TURNS || tree_size(one) > s->batch_nodes ||
        tree_has_loops(one) || tree_breaks_out(one) || tree_find_sync(one))
        return 1;
    KID(loop, 1) = BLOCK(NULL);
    KID(loop, 2) = BLOCK(NULL);
    for (unsigned i = 0; i < BATCH_TURNS; i++)
        block_add(KID(loop, 1), tree_copy(one));
    return BATCH_TURNS;
}

static void counter_find(Simplifier *s, Node *loop, Progressions all, Variables assigned,
                         Node *out) {
    EACH (counter, all) {
        const Form *margin = counter_try(s, KID(loop, 0), counter), *turn = NULL;
        if (!margin)
            continue;
        Wide turns = turns_count(loop, counter, margin, assigned);
        bool unit_step = wide_size(counter->step) == 1;
        bool countable = s->unroll_turns && turns && form_is_current(counter->start);
        unsigned batch = countable ? turns_batch(s, loop, turns) : 1;
        bool renumbered = countable && (counter->start->terms.count || !unit_step || batch > 1);
        const Form *start = form_within(counter->start, counter->variable->type);

        if (renumbered)
            turn = turns_add(loop, turns / batch, out);
        else if (unit_step && start && form_is_current(start))
            turn = form_scale(form_add(counter->variable->value, -1, start), counter->step);
        s->counter = form_as_atom(renumbered ? turn : counter->variable->value);
        s->step = renumbered ? 1 : counter->step;
        EACH (other, all)
            if (turn && (renumbered || other != counter) && form_is_current(other->start))
                variable_set(other->variable,
                             form_reduce(form_add(other->start, other->step * batch, turn),
                                         other->variable->type));
        return;
    }
}

void loop_simplify(Simplifier *s, Node *loop, Node *out) {
    if (loop->kind == NODE_LOOP && unroll(s, loop, out))
        return;
    Variables assigned = variables_assigned(loop);
    Simplifier inner = *s;
    Progressions progressions = {0};
    Node *body = BLOCK(NULL), *steps = BLOCK(NULL);

    for (unsigned part = 1; loop->kind == NODE_LOOP && part <= 2; part++)
        progressions_find(s, KID(loop, part), assigned, &progressions);
    if (peel(s, loop, progressions, assigned, out))
        return;
    variables_forget(assigned);
    Mark outside = state_mark();
    inner.depth++;
    inner.counter = NULL;
    counter_find(&inner, loop, progressions, assigned, out);
    if (loop->kind == NODE_LOOP) {
        KID(loop, 0) = expression_simplify(&inner, KID(loop, 0));
        test_assume(KID(loop, 0), true);
    }

    Mark inside = state_mark();
    Variables in_body = variables_assigned(KID(loop, 1));
    statements_simplify(&inner, KID(loop, 1), body);
    KID(loop, 1) = body;
    state_restore(inside);
    variables_forget(in_body);
    if (loop->kind == NODE_LOOP) {
        inner.in_steps = true;
        statements_simplify(&inner, KID(loop, 2), steps);
        KID(loop, 2) = steps;
    } else {
        KID(loop, 0) = expression_simplify(&inner, KID(loop, 0));
    }
    state_restore(outside);
    block_add(out, loop);
}

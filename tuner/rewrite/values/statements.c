/* Branches and jumps: where what is known of variables parts and joins. */
#include "tuner/rewrite/passes/passes.h"
#include "tuner/rewrite/values/internal.h"

typedef struct {
    const Form *value;
    Range range;
} Held;

/* Returns what each of the variables holds at the end of the arm. */
static Held *arm_simplify(Simplifier *s, Node *branch, bool taken, Variables variables) {
    Held *held = allocate(variables.count * sizeof *held);
    Node *out = BLOCK(NULL);
    Mark mark = state_mark();

    test_assume(KID(branch, 0), taken);
    statements_simplify(s, KID(branch, taken ? 1 : 2), out);
    KID(branch, taken ? 1 : 2) = out;
    for (size_t i = 0; i < variables.count; i++)
        if (variable_is_followed(variables.items[i]))
            held[i] = (Held){variables.items[i]->value, variable_range(variables.items[i])};
    state_restore(mark);
    return held;
}

static void branch_simplify(Simplifier *s, Node *node, Node *out) {
    bool holds;

    KID(node, 0) = expression_simplify(s, KID(node, 0));
    if (test_is_settled(KID(node, 0), &holds)) {
        statements_simplify(s, KID(node, holds ? 1 : 2), out);
        return;
    }
    Variables variables = variables_assigned(node);
    Held *yes = arm_simplify(s, node, true, variables),
         *no = arm_simplify(s, node, false, variables);
    bool yes_exits = always_exits(KID(node, 1)), no_exits = always_exits(KID(node, 2));
    if (yes_exits != no_exits) {
        test_assume(KID(node, 0), no_exits);
        yes = no = no_exits ? yes : no;
    }
    for (size_t i = 0; i < variables.count; i++) {
        Variable *variable = variables.items[i];
        if (!variable_is_followed(variable))
            continue;
        bool same = yes[i].value && no[i].value && form_equal(yes[i].value, no[i].value);
        variable_set(variable, same ? yes[i].value
                                    : form_of_variable(
                                          variable, range_join(yes[i].range, no[i].range), NULL));
    }
    block_add(out, node);
}

static void switch_simplify(Simplifier *s, Node *node, Node *out) {
    Variables variables = variables_assigned(node);
    Node *body = BLOCK(NULL);

    KID(node, 0) = expression_simplify(s, KID(node, 0));
    variables_forget(variables);
    Mark mark = state_mark();
    EACH (statement, KID(node, 1)->kids) {
        if ((*statement)->kind == NODE_CASE)
            state_restore(mark);
        statements_simplify(s, BLOCK(*statement), body);
    }
    state_restore(mark);
    KID(node, 1) = body;
    block_add(out, node);
}

static void labelled_simplify(Simplifier *s, Node *block, Node *out) {
    Node *inner = BLOCK(NULL);
    Mark mark = state_mark();

    statements_simplify(s, block, inner);
    inner->variable = block->variable;
    if (inner->kids.count && KID(inner, inner->kids.count - 1)->kind == NODE_LEAVE &&
        KID(inner, inner->kids.count - 1)->variable == block->variable)
        inner->kids.count--;
    if (tree_find_use(inner, block->variable)) {
        state_restore(mark);
        variables_forget(variables_assigned(inner));
    } else {
        inner->variable = NULL;
    }
    block_add(out, inner);
}

void statements_simplify(Simplifier *s, const Node *block, Node *out) {
    EACH (each, block->kids) {
        Node *node = *each;
        size_t before = out->kids.count;

        if (node->kind == NODE_IF)
            branch_simplify(s, node, out);
        else if (node->kind == NODE_LOOP || node->kind == NODE_DO)
            loop_simplify(s, node, out);
        else if (node->kind == NODE_SWITCH)
            switch_simplify(s, node, out);
        else if (node->kind == NODE_BLOCK)
            labelled_simplify(s, node, out);
        else if (node->kind <= NODE_DECLARE)
            effect_simplify(s, node, out);
        else
            block_add(out, node);
        if (out->kids.count > before && always_exits(out))
            return;
    }
}

void simplify(Node *body, const Simplifier *how) {
    Simplifier s = *how;
    Node *out = BLOCK(NULL);

    tree_survey(body);
    statements_simplify(&s, body, out);
    body->kids = out->kids;
    state_restore((Mark){0});
}

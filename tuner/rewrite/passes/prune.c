#include "tuner/rewrite/passes/passes.h"

/* The variable that a statement only sets, or NULL. */
static Variable *set_variable(const Node *node) {
    Variable *variable = NULL;

    if (node->kind == NODE_DECLARE)
        variable = node->variable;
    else if ((node->kind == NODE_ASSIGN || node->kind == NODE_STEP) &&
             KID(node, 0)->kind == NODE_VARIABLE)
        variable = KID(node, 0)->variable;
    if (!variable || type_innermost(variable->type)->is_volatile ||
        type_innermost(variable->type)->space != SPACE_PRIVATE)
        return NULL;
    bool has_value = node->kind != NODE_STEP && node->kids.count;
    return has_value && tree_has_effects(KID(node, node->kids.count - 1)) ? NULL : variable;
}

static bool is_idle(const Node *node) {
    Variable *variable = set_variable(node);

    if (variable)
        return !variable->marked;
    /* A loop that does nothing and waits for nothing is taken to end. */
    bool counts = node->kind == NODE_LOOP && !tree_reads_memory(KID(node, 0));
    if (node->kind != NODE_IF && node->kind != NODE_BLOCK && !counts)
        return node->kind < NODE_BLOCK && !tree_has_effects(node);
    EACH (kid, node->kids)
        if (!is_idle(*kid))
            return false;
    return true;
}

static void mark_uses(const Node *node, bool *changed) {
    if (node->variable && !node->variable->marked && node->kind != NODE_BLOCK)
        node->variable->marked = *changed = true;
    EACH (kid, node->kids)
        mark_uses(*kid, changed);
}

/* Backwards, since uses follow what they need. */
static void mark_needed(const Node *block, bool *changed) {
    for (size_t i = block->kids.count; i-- > 0;) {
        const Node *node = KID(block, i);
        if (is_idle(node))
            continue;
        if (node->kind == NODE_BLOCK)
            mark_needed(node, changed);
        else if (node->kind < NODE_IF || node->kind == NODE_LEAVE)
            mark_uses(node, changed);
        else
            EACH (kid, node->kids)
                ((*kid)->kind == NODE_BLOCK ? mark_needed : mark_uses)(*kid, changed);
    }
}

static Node *negation(Node *test) {
    if (node_is(test, NODE_UNARY, "!"))
        return KID(test, 0);
    return NODE(NODE_UNARY, type_int, "!", test);
}

/* `int a; a = 1;` */
static bool joins_declaration(Node *before, const Node *node) {
    if (before->kind != NODE_DECLARE || before->kids.count || !node_is(node, NODE_ASSIGN, "=") ||
        KID(node, 0)->kind != NODE_VARIABLE || KID(node, 0)->variable != before->variable)
        return false;
    APPEND(before->kids, KID(node, 1));
    return true;
}

static Node *sweep(Node *node, void *body) {
    if (node->kind == NODE_IF && !KID(node, 1)->kids.count && KID(node, 2)->kids.count)
        return node_if(negation(KID(node, 0)), KID(node, 2), NULL);
    if (node->kind != NODE_BLOCK)
        return node;
    size_t kept = 0;
    EACH (kid, node->kids)
        if (!is_idle(*kid) && !(kept && joins_declaration(KID(node, kept - 1), *kid)))
            KID(node, kept++) = *kid;
    node->kids.count = kept;
    if (node != body && node->variable && !node->variable->marked)
        node->variable = NULL;
    return node;
}

void prune(Node *body) {
    tree_survey(body);
    for (bool changed = true; changed;) {
        changed = false;
        mark_needed(body, &changed);
    }
    tree_map(body, sweep, body);
}

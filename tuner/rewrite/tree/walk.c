/* Copying, searching and changing whole trees. */
#include "tuner/rewrite/tree/tree.h"

static bool declares(const Node *node) {
    return node->kind == NODE_DECLARE || (node->kind == NODE_BLOCK && node->variable);
}

static Node *copy_node(const Node *node, Variables *renewed) {
    Variable *variable = node->variable;

    if (node->kind == NODE_VARIABLE && variable->replacement) {
        /* A replacement may mention the variable that it replaces. */
        Node *replacement = TAKE(variable->replacement), *copy = copy_node(replacement, renewed);
        variable->replacement = replacement;
        copy->place = node->place;
        return copy;
    }
    if (declares(node)) {
        Variable *fresh = allocate(sizeof *fresh);
        *fresh = *variable;
        variable->copy = fresh;
        APPEND(*renewed, variable);
    }
    Node *copy = allocate(sizeof *copy);
    *copy = *node;
    copy->kids = (Nodes){0};
    if (variable && variable->copy)
        copy->variable = variable->copy;
    EACH (kid, node->kids)
        APPEND(copy->kids, copy_node(*kid, renewed));
    return copy;
}

Node *tree_copy(const Node *node) {
    Variables renewed = {0};
    Node *copy = copy_node(node, &renewed);

    EACH (variable, renewed)
        (*variable)->copy = NULL;
    return copy;
}

Node *tree_find(const Node *node, bool (*test)(const Node *, const void *), const void *context) {
    if (test(node, context))
        return (Node *)node;
    EACH (kid, node->kids) {
        Node *found = tree_find(*kid, test, context);
        if (found)
            return found;
    }
    return NULL;
}

static bool has_kind(const Node *node, const void *kind) {
    return node->kind == *(const NodeKind *)kind;
}

Node *tree_find_kind(const Node *node, NodeKind kind) {
    return tree_find(node, has_kind, &kind);
}

static bool is_call(const Node *node, const void *kind) {
    return node->kind == NODE_CALL && node->call == *(const CallKind *)kind;
}

Node *tree_find_call(const Node *node, CallKind kind) {
    return tree_find(node, is_call, &kind);
}

static bool uses(const Node *node, const void *variable) {
    return node->variable == variable && !declares(node);
}

Node *tree_find_use(const Node *node, const Variable *variable) {
    return tree_find(node, uses, variable);
}

Node *tree_map(Node *node, Node *(*change)(Node *, void *), void *context) {
    Nodes kids = node->kids;

    if (node->kind == NODE_BLOCK)
        node->kids = (Nodes){0};
    EACH (kid, kids) {
        *kid = tree_map(*kid, change, context);
        if (node->kind == NODE_BLOCK)
            block_add(node, *kid);
    }
    return change(node, context);
}

size_t tree_size(const Node *node) {
    size_t size = 1;

    EACH (kid, node->kids)
        size += tree_size(*kid);
    return size;
}

static bool assigns(const Node *node) {
    return node->kind == NODE_ASSIGN || node->kind == NODE_STEP;
}

static bool is_shared(const Variable *variable) {
    return variable->addressed || type_innermost(variable->type)->space != SPACE_PRIVATE;
}

static bool has_effect(const Node *node, const void *unused) {
    (void)unused;
    return assigns(node) || (node->kind == NODE_CALL && node->call >= CALL_WRITES) ||
           (node->type && node->type->is_volatile);
}

bool tree_has_effects(const Node *node) {
    return tree_find(node, has_effect, NULL);
}

static bool reads_memory(const Node *node, const void *unused) {
    (void)unused;
    return node->kind == NODE_TARGET || node->kind == NODE_INDEX || node->kind == NODE_ACCESS ||
           (node->kind == NODE_VARIABLE && is_shared(node->variable)) ||
           (node->kind == NODE_CALL && (node->call == CALL_READS || node->call >= CALL_WRITES));
}

bool tree_reads_memory(const Node *node) {
    return tree_find(node, reads_memory, NULL);
}

static bool writes_memory(const Node *node, const void *unused) {
    (void)unused;
    if (assigns(node))
        return !node_owner(KID(node, 0)) || is_shared(node_owner(KID(node, 0)));
    return node->kind == NODE_CALL && node->call >= CALL_WRITES;
}

bool tree_writes_memory(const Node *node) {
    return tree_find(node, writes_memory, NULL);
}

bool tree_has_loops(const Node *node) {
    return tree_find_kind(node, NODE_LOOP) || tree_find_kind(node, NODE_DO);
}

static bool synchronises(const Node *node, const void *unused) {
    (void)unused;
    return (node->kind == NODE_CALL && node->call >= CALL_ATOMIC && node->call <= CALL_BARRIER) ||
           (node->type && node->type->is_volatile && node->type->space == SPACE_GLOBAL);
}

Node *tree_find_sync(const Node *node) {
    return tree_find(node, synchronises, NULL);
}

bool tree_breaks_out(const Node *node) {
    if (node->kind == NODE_LOOP || node->kind == NODE_DO || node->kind == NODE_SWITCH)
        return false;
    EACH (kid, node->kids)
        if (tree_breaks_out(*kid))
            return true;
    return node->kind == NODE_BREAK;
}

void tree_assigned(const Node *node, Variables *ret) {
    if (assigns(node) && node_owner(KID(node, 0)))
        APPEND(*ret, node_owner(KID(node, 0)));
    EACH (kid, node->kids)
        tree_assigned(*kid, ret);
}

static void survey_clear(Node *node) {
    Variable *v = node->variable;

    if (v)
        *v = (Variable){.name = v->name,
                        .type = v->type,
                        .attributes = v->attributes,
                        .is_global = v->is_global,
                        .initial = v->initial,
                        .bounds = v->bounds};
    EACH (kid, node->kids)
        survey_clear(*kid);
}

/* `indexed`: the node is what an index is applied to. */
static void survey_count(const Node *node, bool indexed) {
    bool decays = node->kind == NODE_CAST && KID(node, 0)->type->kind == TYPE_ARRAY;
    Variable *owner = node->kids.count ? node_owner(KID(node, 0)) : NULL;

    if (owner && assigns(node))
        owner->assignments++;
    if (owner && (node->kind == NODE_ADDRESS || (decays && !(indexed && node->implicit))))
        owner->addressed = true;
    for (size_t i = 0; i < node->kids.count; i++)
        survey_count(KID(node, i), node->kind == NODE_INDEX && i == 0);
}

void tree_survey(Node *node) {
    survey_clear(node);
    survey_count(node, false);
}

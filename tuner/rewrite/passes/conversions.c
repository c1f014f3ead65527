/* A compiler rounds differently what it can work out itself: it stops fusing a product of constants
 * into a sum, and may divide by a constant in another way. So an integer that it could not know
 * must stay unknown to it where it becomes a float. */
#include "tuner/rewrite/passes/passes.h"

/* A variable is `marked` if it comes from the source's own numbers alone. */
static bool was_unknown(const Node *node, const void *unused) {
    (void)unused;
    if (node->kind == NODE_VARIABLE)
        return !node->variable->marked && !node->variable->initial;
    return node->run_time || node->kind == NODE_ACCESS ||
           (node->kind == NODE_CALL && node->call != CALL_PURE);
}

static Node *declaration_mark(Node *node, void *unused) {
    (void)unused;
    if (node->kind == NODE_DECLARE)
        node->variable->marked = !node->variable->addressed;
    return node;
}

/* `counted`: it is in a loop whose number of turns was unknown. */
static void unknown_spread(Node *node, bool counted, bool *changed) {
    bool sets = node->kind == NODE_ASSIGN || node->kind == NODE_STEP;
    Variable *variable = node->kind == NODE_DECLARE ? node->variable
                         : sets                     ? node_owner(KID(node, 0))
                                                    : NULL;
    bool converts =
        node->kind == NODE_CAST || (node->kind == NODE_CALL && starts_with(node->text, "convert_"));

    if (node->kind == NODE_LOOP || node->kind == NODE_DO)
        counted = tree_find(KID(node, 0), was_unknown, NULL);
    EACH (kid, node->kids)
        unknown_spread(*kid, counted, changed);
    if (converts && type_lane(node->type)->kind == TYPE_FLOAT &&
        type_lane(KID(node, 0)->type)->kind == TYPE_INTEGER)
        node->run_time = tree_find(KID(node, 0), was_unknown, NULL);
    if (!variable || !variable->marked)
        return;
    bool unknown = sets && counted;
    EACH (kid, node->kids)
        unknown |= tree_find(*kid, was_unknown, NULL) != NULL;
    variable->marked = !unknown;
    *changed |= unknown;
}

void conversions_protect(Node *body) {
    tree_survey(body);
    tree_map(body, declaration_mark, NULL);
    for (bool changed = true; changed;) {
        changed = false;
        unknown_spread(body, false, &changed);
    }
}

#include "tuner/rewrite/passes/passes.h"

bool always_exits(const Node *block) {
    const Node *last = block->kids.count ? KID(block, block->kids.count - 1) : block;

    if (last->kind == NODE_IF)
        return always_exits(KID(last, 1)) && always_exits(KID(last, 2));
    return node_is_exit(last);
}

/* `block` ends where the labelled block does. */
static void tail_restructure(Node *block, const Variable *label) {
    for (size_t i = 0; i < block->kids.count; i++) {
        Node *node = KID(block, i);
        if (node->kind == NODE_LEAVE && node->variable == label) {
            block->kids.count = i;
            return;
        }
        if (node->kind != NODE_IF || !tree_find_use(node, label))
            continue;
        Node *open = always_exits(KID(node, 1))   ? KID(node, 2)
                     : always_exits(KID(node, 2)) ? KID(node, 1)
                                                  : NULL;
        if (!open && i + 1 < block->kids.count)
            continue;
        for (size_t later = i + 1; open && later < block->kids.count; later++)
            block_add(open, KID(block, later));
        block->kids.count = i + 1;
        tail_restructure(KID(node, 1), label);
        tail_restructure(KID(node, 2), label);
    }
}

void exits_restructure(Node *block) {
    if (!block->variable)
        return;
    tail_restructure(block, block->variable);
    if (!tree_find_use(block, block->variable))
        block->variable = NULL;
}

/* Turns the loop's own jumps of one kind into ways out of the labelled block. */
static void jumps_redirect(Node *node, NodeKind kind, Variable *label) {
    if (node->kind == kind) {
        node->kind = NODE_LEAVE;
        node->variable = label;
    }
    if (node->kind == NODE_LOOP || node->kind == NODE_DO ||
        (node->kind == NODE_SWITCH && kind == NODE_BREAK))
        return;
    EACH (kid, node->kids)
        jumps_redirect(*kid, kind, label);
}

static Node *loop_restructure(Node *loop, void *unused) {
    Wide test;

    (void)unused;
    if (loop->kind != NODE_LOOP && loop->kind != NODE_DO)
        return loop;
    bool once = loop->kind == NODE_DO && node_constant(KID(loop, 0), &test) && test == 0;
    Node *body = KID(loop, 1);
    body->variable = variable_new("turn_done", type_void);
    jumps_redirect(body, NODE_CONTINUE, body->variable);
    if (once)
        jumps_redirect(body, NODE_BREAK, body->variable);
    exits_restructure(body);
    KID(loop, 1) = BLOCK(body);
    return once ? body : loop;
}

void loops_restructure(Node *body) {
    tree_map(body, loop_restructure, NULL);
}

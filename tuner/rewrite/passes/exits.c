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

/* Two ways to keep stores from holding up the work around them. */
#include "tuner/rewrite/passes/passes.h"

static Node *store_separate(Node *node) {
    bool to_image = node->kind == NODE_CALL && node->call == CALL_WRITES &&
                    KID(node, 0)->type->kind == TYPE_IMAGE;
    bool to_buffer = node->kind == NODE_ASSIGN && KID(node, 0)->kind == NODE_ACCESS;
    Node *out = BLOCK(NULL);

    if (!to_image && !to_buffer)
        return node;
    Node **value = &KID(node, node->kids.count - 1);
    EACH (kid, node->kids)
        if (tree_has_effects(*kid))
            return node;
    if (to_buffer && !equal(node->text, "=")) {
        Node *sum = node_keep(out, "updated", tree_copy(KID(node, 0)));
        block_add(out, NODE(NODE_ASSIGN, node->type, node->text, tree_copy(sum), *value));
        node = node_assign(KID(node, 0), sum);
    } else if (tree_reads_memory(*value)) {
        *value = node_keep(out, "value", *value);
    }
    block_add(out, node);
    return out;
}

void stores_separate(Node *node) {
    Nodes kids = node->kids;

    for (size_t i = 0; i < kids.count; i++)
        if (kids.items[i]->kind >= NODE_BLOCK && !(node->kind == NODE_LOOP && i == 2))
            stores_separate(kids.items[i]);
    if (node->kind != NODE_BLOCK)
        return;
    node->kids = (Nodes){0};
    EACH (kid, kids)
        block_add(node, store_separate(*kid));
}

static bool trees_equal(const Node *a, const Node *b) {
    if (a->kind != b->kind || a->variable != b->variable || a->value != b->value ||
        a->kids.count != b->kids.count || a->unaligned != b->unaligned ||
        !type_equal(a->type, b->type) || !equal(a->text ? a->text : "", b->text ? b->text : ""))
        return false;
    for (size_t i = 0; i < a->kids.count; i++)
        if (!trees_equal(KID(a, i), KID(b, i)))
            return false;
    return true;
}

static bool is_other_use(const Node *node, const void *context) {
    const Node *access = context;

    if (node->kind == NODE_ADDRESS)
        return tree_find_use(node, access->variable);
    return node->variable == access->variable && !trees_equal(node, access);
}

static bool sets(const Node *node, const void *variable) {
    if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP)
        return node_owner(KID(node, 0)) == variable;
    return node->kind == NODE_DECLARE && node->variable == variable;
}

static bool changes_in(const Node *node, const void *loop) {
    return node->kind == NODE_VARIABLE && tree_find(loop, sets, node->variable);
}

static Node *access_replace(Node *node, void *context) {
    Node *const *pair = context;
    return node->kind == NODE_ACCESS && node->variable == pair[0]->variable ? tree_copy(pair[1])
                                                                            : node;
}

/* The first turn would store to the place, so loading it first and storing it last is safe. */
static Node *loop_promote(Node *loop, void *unused) {
    (void)unused;
    if (loop->kind != NODE_LOOP || tree_has_effects(KID(loop, 0)) ||
        tree_breaks_out(KID(loop, 1)) || tree_find_kind(loop, NODE_LEAVE) || tree_find_sync(loop))
        return loop;
    Node *test = tree_copy(KID(loop, 0)), *before = BLOCK(NULL), *after = BLOCK(NULL);
    for (size_t i = 0; i < KID(loop, 1)->kids.count; i++) {
        Node *statement = KID(KID(loop, 1), i);
        Node *access = statement->kind == NODE_ASSIGN ? KID(statement, 0) : statement;
        if (access == statement || access->kind != NODE_ACCESS ||
            !access->variable->type->is_restrict || tree_has_effects(access) ||
            tree_reads_memory(KID(access, 0)) || tree_find(access, changes_in, loop) ||
            tree_find(loop, is_other_use, access))
            continue;
        Node *pair[] = {access, node_keep(before, format("%s_kept", access->variable->name),
                                          tree_copy(access))};
        block_add(after, node_assign(tree_copy(access), tree_copy(pair[1])));
        tree_map(loop, access_replace, pair);
    }
    return after->kids.count ? node_if(test, BLOCK(before, loop, after), NULL) : loop;
}

void stores_promote(Node *body) {
    tree_survey(body);
    tree_map(body, loop_promote, NULL);
}

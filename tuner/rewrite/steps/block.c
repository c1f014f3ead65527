/* The block step. The interior of the grid gets code of its own, and the edges the general code. */
#include "tuner/rewrite/steps/draft.h"

typedef struct {
    Draft *draft;
    unsigned size[3], apart[3];
    Range grid[3], interior[3];
    Node *first[3];     /* the id of the block's first item */
    Node *inner, *edge; /* one item's code, for the interior and for anywhere */
    bool has_edge;
} Block;

/* A CPU's compiler vectorises only an innermost loop, so the kernel's own short loops must go. */
Simplifier block_simplifier(const OrdinaryRecipe *recipe) {
    unsigned items = MAX(recipe->block[0], 1) * MAX(recipe->block[1], 1) * MAX(recipe->block[2], 1);

    Simplifier how = {.unroll_turns = 9, .unroll_nodes = 6000};

    if (items > 1 && recipe->manner == BLOCK_LOOP)
        return (Simplifier){.unroll_turns = 32, .unroll_nodes = 30000};
    how.spells_out = items > 1 && recipe->manner == BLOCK_LOCKSTEP;
    if (items > 1 && recipe->manner == BLOCK_UNROLLED)
        how.unroll_nodes = 40000 / items;
    if (recipe->wide && !how.spells_out)
        how.batch_nodes = MIN(300, 4000 / items);
    return how;
}

static Node *number(const Block *b, unsigned axis, Wide value) {
    return node_number(b->draft->ids[axis]->type, value);
}

static Node *first(const Block *b, unsigned axis) {
    return tree_copy(b->first[axis]);
}

static Node *bounded_query(Node *out, const char *name, const Type *type, const char *query,
                           unsigned axis, uint64_t count) {
    Variable *variable = variable_new(name, type);

    variable->bounds = NEW(Range, 0, count - 1);
    block_add(out, node_declare(variable, node_cast(type, grid_query(query, axis))));
    return node_variable(variable);
}

/* Sets the new launch along an axis, and finds where this work-item's block starts. */
static void axis_lay_out(Block *b, unsigned axis, Node *out) {
    const OrdinaryRecipe *recipe = b->draft->recipe;
    const Variable *id = b->draft->ids[axis];
    uint64_t extent = b->grid[axis].most - b->grid[axis].least + 1,
             local = MAX(recipe->local[axis], 1);
    uint64_t count = round_up(divide_up(extent, b->size[axis]), local);
    bool spread = axis == 0 && recipe->spread && recipe->manner == BLOCK_UNROLLED && local > 1 &&
                  b->size[0] > 1;
    Node *start;

    if ((Wide)count * b->size[axis] + b->grid[axis].least >= type_most(id->type))
        refuse("the block and the work-group are too large");
    b->draft->variant.global[axis] = count;
    b->apart[axis] = spread ? local : 1;
    if (spread) {
        Node *group = bounded_query(out, format("%s_group", id->name), id->type, "get_group_id",
                                    axis, count / local);
        start = node_binary(node_binary(group, "*", number(b, axis, local * b->size[axis])), "+",
                            bounded_query(out, format("%s_local", id->name), id->type,
                                          "get_local_id", axis, local));
    } else {
        const char *name = b->size[axis] > 1 ? format("%s_block", id->name) : id->name;
        start = node_binary(bounded_query(out, name, id->type, "get_global_id", axis, count), "*",
                            number(b, axis, b->size[axis]));
    }
    b->first[axis] = node_offset(start, b->grid[axis].least);
}

static Node *item_at(const Block *b, const Node *item, Node *const ids[3]) {
    tree_survey((Node *)item);
    for (unsigned axis = 0; axis < 3; axis++)
        b->draft->ids[axis]->replacement = ids[axis];
    Node *copy = tree_copy(item);
    for (unsigned axis = 0; axis < 3; axis++)
        b->draft->ids[axis]->replacement = NULL;
    return copy;
}

static Node *block_end(const Block *b, unsigned axis) {
    return CALL(b->first[axis]->type, "min",
                node_offset(first(b, axis), (Wide)b->size[axis] * b->apart[axis]),
                number(b, axis, b->grid[axis].most + 1));
}

static Node *row_loop(const Block *b, const Node *item, Node *ids[3], Node *from, Node *to,
                      bool hinted) {
    Variable *x = variable_new(b->draft->ids[0]->name, b->draft->ids[0]->type);

    ids[0] = node_variable(x);
    Node *body = item_at(b, item, ids), *loop = node_count(x, from, to, body);
    KID(loop, 1)->text = hinted ? lanes_loop_hint(body) : NULL;
    if (b->apart[0] > 1)
        KID(KID(loop, 1), 2) =
            BLOCK(NODE(NODE_ASSIGN, x->type, "+=", node_variable(x), number(b, 0, b->apart[0])));
    return loop;
}

static Node *choice(Node *test, Node *yes, Node *no) {
    return NODE(NODE_CHOICE, yes->type, NULL, test, tree_copy(yes), tree_copy(no));
}

/* The row's interior, and then what lies on either side of it. */
static Node *split_row(const Block *b, Node *ids[3]) {
    Node *out = BLOCK(NULL), *inside = NULL, *end = node_keep(out, "end", block_end(b, 0));
    const Type *type = end->type;

    for (unsigned axis = 1; axis < 3; axis++)
        inside = node_and(inside, node_between(tree_copy(ids[axis]), b->interior[axis]));
    Node *left =
        CALL(type, "min", CALL(type, "max", first(b, 0), number(b, 0, b->interior[0].least)),
             tree_copy(end));
    Node *from = node_keep(out, "inner_start", choice(inside, left, end));
    Node *to =
        node_keep(out, "inner_end",
                  CALL(type, "max", tree_copy(from),
                       CALL(type, "min", tree_copy(end), number(b, 0, b->interior[0].most + 1))));
    block_add(out, row_loop(b, b->inner, ids, tree_copy(from), tree_copy(to), true));

    Variable *side = variable_new("side", type_int);
    Node *sides = BLOCK(NULL),
         *last = node_keep(sides, "edge_end", choice(node_variable(side), end, from));
    /* Narrow edges do not repay the time that vectorising them takes. */
    Wide inner_items = 1, all_items = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        inner_items *= b->interior[axis].most - b->interior[axis].least + 1;
        all_items *= b->grid[axis].most - b->grid[axis].least + 1;
    }
    block_add(sides, row_loop(b, b->edge, ids, choice(node_variable(side), to, first(b, 0)), last,
                              inner_items * 20 < all_items * 19));
    block_add(out, node_count(side, node_number(type_int, 0), node_number(type_int, 2), sides));
    return out;
}

/* `fast`: or else all of it with the general code. */
static Node *block_as_loops(const Block *b, bool fast) {
    Variable *counters[3];
    Node *ids[3];

    for (unsigned axis = 1; axis < 3; axis++) {
        counters[axis] = variable_new(b->draft->ids[axis]->name, b->draft->ids[axis]->type);
        ids[axis] = b->size[axis] > 1 ? node_variable(counters[axis]) : first(b, axis);
    }
    Node *body = fast && b->has_edge ? split_row(b, ids)
                                     : row_loop(b, fast ? b->inner : b->edge, ids, first(b, 0),
                                                block_end(b, 0), fast);
    for (unsigned axis = 1; axis < 3; axis++)
        if (b->size[axis] > 1)
            body = node_count(counters[axis], first(b, axis), block_end(b, axis), body);
    return body;
}

/* `whole`: all of the block is in the interior. */
static Node *block_as_lanes(const Block *b, bool whole) {
    Node *out = BLOCK(NULL);
    LaneAxis axes[3];

    for (unsigned axis = 0; axis < 3; axis++) {
        Node *count = node_number(type_int, b->size[axis]);
        if (!whole && (b->grid[axis].most - b->grid[axis].least + 1) % b->size[axis])
            count = node_keep(
                out, "lanes",
                node_cast(type_int, node_binary(block_end(b, axis), "-", first(b, axis))));
        axes[axis] =
            (LaneAxis){b->draft->ids[axis], first(b, axis), count, b->size[axis], b->apart[axis]};
    }
    Node *item = whole || !b->has_edge ? b->inner : b->edge;
    bool unrolled = b->draft->recipe->manner == BLOCK_UNROLLED;
    tree_survey(item);
    item = tree_copy(item);
    if (unrolled)
        stores_separate(item);
    block_add(out, lanes_expand(item, axes, unrolled));
    return out;
}

static Node *block_body(const Block *b) {
    BlockManner manner = b->draft->recipe->manner;
    Node *whole = NULL;

    if (b->size[0] * b->size[1] * b->size[2] == 1)
        return item_at(b, b->inner, b->first);
    if (manner == BLOCK_LOOP)
        return block_as_loops(b, true);
    for (unsigned axis = 0; axis < 3; axis++)
        whole = node_and(whole, node_between(first(b, axis), (Range){b->interior[axis].least,
                                                                     b->interior[axis].most -
                                                                         (Wide)(b->size[axis] - 1) *
                                                                             b->apart[axis]}));
    return node_if(whole, block_as_lanes(b, true),
                   manner == BLOCK_LOCKSTEP ? block_as_lanes(b, false) : block_as_loops(b, false));
}

static void items_make(Block *b) {

    Draft *draft = b->draft;
    Simplifier how = block_simplifier(draft->recipe);
    Wide items = (Wide)b->size[0] * b->size[1] * b->size[2];

    how.on_access = layout_access;
    how.context = draft;
    memcpy(b->interior, b->grid, sizeof b->grid);
    if (items > 1)
        interior_find(draft->kernel.body, &how, draft->ids, b->interior);
    b->has_edge = memcmp(b->interior, b->grid, sizeof b->grid) != 0;
    b->inner = item_specialise(draft->kernel.body, &how, draft->ids, b->interior);
    /* Edges are few, and compiling takes most of tuning. */
    how.unroll_nodes = MIN(how.unroll_nodes, 1500);
    how.batch_nodes = 0;
    if (items > 1)
        b->edge = item_specialise(draft->kernel.body, &how, draft->ids, b->grid);
}

/* The launch stays as it is. */
static void ids_declare(const Block *b, Node *out) {
    for (unsigned axis = 0; axis < 3; axis++) {
        Variable *id = b->draft->ids[axis];
        b->draft->variant.global[axis] = b->draft->launch->global[axis];
        b->draft->variant.offset[axis] = b->draft->launch->offset[axis];
        block_add(out, node_declare(id, node_cast(id->type, grid_query("get_global_id", axis))));
    }
    block_add(out, b->inner);
}

void block_apply(Draft *draft) {
    Block b = {.draft = draft};
    Node *out = draft->preamble, *on_grid = NULL;

    for (unsigned axis = 0; axis < 3; axis++) {
        b.size[axis] = MAX(draft->recipe->block[axis], 1);
        b.grid[axis] = *draft->ids[axis]->bounds;
    }
    items_make(&b);
    draft->kernel.body = out;
    if (draft->variant.own_local) {
        ids_declare(&b, out);
        return;
    }
    for (unsigned axis = 0; axis < 3; axis++) {
        axis_lay_out(&b, axis, out);
        on_grid = node_and(on_grid,
                           node_binary(first(&b, axis), "<=", number(&b, axis, b.grid[axis].most)));
    }
    block_add(out, node_if(on_grid, block_body(&b), NULL));
}

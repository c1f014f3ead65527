/* Work-items that do not synchronise may run in any order, so any interleaving that keeps each
 * one's own order is right. A variable is `marked` if lanes may differ in it, and a statement is
 * `divergent` if each lane runs it alone. */
#include "tuner/rewrite/passes/lanes.h"

/* They are on the stack of one of the driver's threads. */
#define MAX_LANE_BYTES (512 << 10)

typedef struct {
    const LaneAxis *axes;
    bool unrolled;
    unsigned count;
    Wide bytes;
    Variable *counters[3];
    Variables copied; /* those that have `lanes` */
} Expander;

static bool varies(const Node *node, const void *unused) {
    (void)unused;
    return (node->kind == NODE_VARIABLE || node->kind == NODE_DECLARE) &&
           type_innermost(node->variable->type)->space == SPACE_PRIVATE &&
           (node->variable->marked || node->variable->addressed);
}

static void mark_set_variables(const Node *node, bool *changed) {
    bool sets = node->kind == NODE_ASSIGN || node->kind == NODE_STEP;
    Variable *variable = node->kind == NODE_DECLARE ? node->variable
                         : sets                     ? node_owner(KID(node, 0))
                                                    : NULL;

    if (variable && !variable->marked && type_innermost(variable->type)->space == SPACE_PRIVATE)
        variable->marked = *changed = true;
    EACH (kid, node->kids)
        mark_set_variables(*kid, changed);
}

static bool has_label(const Node *node, const void *label) {
    return node->kind == NODE_BLOCK && node->variable == label;
}

static bool leaves_outside(const Node *node, const void *statement) {
    return node->kind == NODE_LEAVE && !tree_find(statement, has_label, node->variable);
}

static bool jumps_out(const Node *statement) {
    return tree_breaks_out(statement) || tree_find(statement, leaves_outside, statement);
}

static bool diverges(Node *node, bool *changed);

/* Whether lanes may part ways through a jump. */
static bool block_diverges(const Node *block, bool *changed) {
    bool parts = false;

    EACH (kid, block->kids)
        parts |= diverges(*kid, changed) && jumps_out(*kid);
    return parts;
}

static bool has_divergent(const Node *block) {
    EACH (kid, block->kids)
        if ((*kid)->divergent)
            return true;
    return false;
}

static bool is_barrier(const Node *node) {
    return node->kind == NODE_CALL && node->call == CALL_BARRIER;
}

static bool diverges(Node *node, bool *changed) {
    bool alone = node->kind == NODE_SWITCH;

    if (node->kind == NODE_BLOCK)
        alone = block_diverges(node, changed);
    else if (node->kind <= NODE_DECLARE)
        alone = !is_barrier(node) && (tree_find(node, varies, NULL) || tree_writes_memory(node));
    else
        EACH (kid, node->kids)
            alone |= (*kid)->kind == NODE_BLOCK
                         ? block_diverges(*kid, changed)
                         : tree_find(*kid, varies, NULL) || tree_has_effects(*kid);

    if (alone)
        mark_set_variables(node, changed);
    return node->divergent = alone;
}

static void divergence_find(Node *item) {
    for (bool changed = true; changed;) {
        changed = false;
        diverges(item, &changed);
    }
}

static bool has_shared_loop(const Node *node) {
    if (node->divergent || (node->kind < NODE_IF && node->kind != NODE_BLOCK))
        return false;
    EACH (kid, node->kids)
        if (has_shared_loop(*kid))
            return true;
    return node->kind == NODE_LOOP || node->kind == NODE_DO;
}

bool lanes_share_loop(Node *item, Variable *id) {
    tree_survey(item);
    id->marked = true;
    divergence_find(item);
    return has_shared_loop(item);
}

/* Private memory that every turn uses again. */
static bool declares_memory(const Node *node, const void *unused) {
    if (node->function && tree_find(node->function->body, declares_memory, unused))
        return true;
    return node->kind == NODE_LITERAL
               ? node->type->kind > TYPE_VECTOR
               : node->kind == NODE_DECLARE &&
                     (node->variable->addressed || node->variable->type->kind > TYPE_POINTER);
}

const char *lanes_loop_hint(Node *body) {
    if (tree_has_loops(body) || tree_find_call(body, CALL_ATOMIC))
        return NULL;
    return tree_find(body, declares_memory, NULL) ? "LT_VECTORIZE" : "LT_INDEPENDENT";
}

static Node *lane_id(const LaneAxis *axis, Node *lane) {
    const Type *type = axis->id->type;
    Node *distance = node_binary(node_cast(type, lane), "*", node_number(type, axis->apart));

    return node_binary(tree_copy(axis->first), "+", distance);
}

static void statement_unroll(Expander *e, const Node *node, Node *out) {
    Variable *declared = node->kind == NODE_DECLARE ? node->variable : NULL;

    if (declared) {
        declared->lanes = allocate(e->count * sizeof(Variable *));
        APPEND(e->copied, declared);
    }
    for (unsigned lane = 0; lane < e->count; lane++) {
        for (unsigned axis = 0, rest = lane; axis < 3; rest /= e->axes[axis++].most)
            e->axes[axis].id->replacement =
                lane_id(&e->axes[axis], node_number(type_int, rest % e->axes[axis].most));
        EACH (variable, e->copied)
            (*variable)->copy = (*variable)->lanes[lane];
        Node *copy = tree_copy(node);
        if (declared) {
            declared->lanes[lane] = copy->variable;
            copy->variable->name = format("%s_%u", declared->name, lane);
        }
        block_add(out, copy);
    }
}

/* Arrays cannot be assigned. */
static Node *value_copy(Node *to, Node *from) {
    if (to->type->kind != TYPE_ARRAY)
        return node_assign(to, from);
    Variable *i = variable_new("i", type_int);
    return node_count(
        i, node_number(type_int, 0), node_number(type_int, to->type->count),
        value_copy(node_index(to, node_variable(i)), node_index(from, node_variable(i))));
}

/* Gives a variable an element for each lane, and returns what stands for its declaration. */
static Node *variable_widen(Expander *e, Node *declaration, Node *out) {
    Variable *variable = declaration->variable;
    Variable *array =
        variable_new(variable->name, type_array(type_plain(variable->type), e->count));
    Node *index = NULL;

    for (unsigned axis = 3; axis-- > 0;) {
        if (e->axes[axis].most == 1)
            continue;
        Node *lane = node_variable(e->counters[axis]);
        index =
            index ? node_binary(node_binary(index, "*", node_number(type_int, e->axes[axis].most)),
                                "+", lane)
                  : lane;
    }
    e->bytes += (Wide)variable->type->bytes * e->count;
    if (e->bytes > MAX_LANE_BYTES)
        refuse("the block's items would take more than %d KiB of private memory",
               MAX_LANE_BYTES >> 10);
    array->attributes = variable->attributes;
    block_add(out, node_declare(array, NULL));
    variable->replacement = node_index(node_variable(array), index);
    if (!declaration->kids.count)
        return BLOCK(NULL);
    Node *value = KID(declaration, 0), *block = BLOCK(NULL);
    if (value->kind == NODE_LIST || variable->type->kind == TYPE_ARRAY) {
        Variable *first = variable_new(variable->name, variable->type);
        block_add(block, node_declare(first, value));
        value = node_variable(first);
    }
    block_add(block, value_copy(node_variable(variable), value));
    return block;
}

static bool is_used_in(const Variable *variable, const Node *block, size_t from) {
    for (size_t i = from; i < block->kids.count; i++)
        if (tree_find_use(KID(block, i), variable))
            return true;
    return false;
}

/* `run` holds divergent statements of `block`, which goes on at `next`. */
static void run_expand(Expander *e, Node *run, const Node *block, size_t next, Node *out) {
    Node *loop = BLOCK(NULL);

    EACH (each, run->kids) {
        Variable *declared = (*each)->kind == NODE_DECLARE ? (*each)->variable : NULL;
        if (e->unrolled)
            statement_unroll(e, *each, out);
        else
            block_add(loop, declared && (declared->addressed || is_used_in(declared, block, next))
                                ? variable_widen(e, *each, out)
                                : *each);
    }
    run->kids = (Nodes){0};
    if (!loop->kids.count)
        return;
    const char *hint = lanes_loop_hint(loop);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (e->axes[axis].most == 1)
            continue;
        loop = node_count(e->counters[axis], node_number(type_int, 0),
                          tree_copy(e->axes[axis].count), loop);
        KID(loop, 1)->text = TAKE(hint);
    }
    block_add(out, tree_copy(loop));
}

/* Whether a statement that all lanes share can go before the run, and so not cut it in two. */
static bool can_overtake(const Node *node, const Node *run) {
    Variables assigned = {0};

    tree_assigned(node, &assigned);
    EACH (variable, assigned)
        if (tree_find_use(run, *variable))
            return false;
    return node->kind <= NODE_DECLARE && node->kind != NODE_BLOCK &&
           !(tree_reads_memory(node) && tree_writes_memory(run));
}

static Node *block_expand(Expander *e, Node *block) {
    Node *out = BLOCK(NULL), *run = BLOCK(NULL);

    for (size_t i = 0; i < block->kids.count; i++) {
        Node *node = KID(block, i);
        if (node->divergent) {
            /* A loop would keep the statements around it from being vectorised. */
            bool apart = tree_has_loops(node) && !e->unrolled;
            if (apart)
                run_expand(e, run, block, i, out);
            block_add(run, node);
            if (apart)
                run_expand(e, run, block, i + 1, out);
            continue;
        }
        if (is_barrier(node) || !can_overtake(node, run))
            run_expand(e, run, block, i, out);
        if (is_barrier(node) && !e->unrolled)
            continue;
        if (node->kind == NODE_LOOP && has_divergent(KID(node, 2))) {
            block_add(KID(node, 1), KID(node, 2));
            KID(node, 2) = BLOCK(NULL);
        }
        EACH (kid, node->kids)
            if (node->kind > NODE_DECLARE && (*kid)->kind == NODE_BLOCK)
                *kid = block_expand(e, *kid);
        block_add(out, node->kind == NODE_BLOCK ? block_expand(e, node) : node);
    }
    run_expand(e, run, block, block->kids.count, out);
    out->variable = block->variable;
    return out;
}

Node *lanes_expand(Node *item, const LaneAxis axes[3], bool unrolled) {
    Expander e = {axes, unrolled, .count = 1};
    Node *body = BLOCK(NULL);

    tree_survey(item);
    for (unsigned axis = 0; axis < 3; axis++) {
        const LaneAxis *along = &axes[axis];
        e.count *= along->most;
        e.counters[axis] = variable_new(format("%s_lane", along->id->name), type_int);
        along->id->marked = along->most > 1;
        along->id->replacement =
            along->most > 1 ? lane_id(along, node_variable(e.counters[axis])) : along->first;
    }
    /* Lanes part ways no sooner than the first early return. */
    while (item->variable && item->kids.count && !tree_find_use(KID(item, 0), item->variable)) {
        block_add(body, KID(item, 0));
        memmove(item->kids.items, item->kids.items + 1, --item->kids.count * sizeof(Node *));
    }
    block_add(body, item);
    divergence_find(body);
    body = block_expand(&e, body);
    EACH (variable, e.copied)
        (*variable)->copy = NULL;
    /* Shared statements may still use the id of an axis with one lane. */
    body = tree_copy(body);
    for (unsigned axis = 0; axis < 3; axis++)
        axes[axis].id->replacement = NULL;
    return body;
}

/* The work-group step, and the grid as constants. */
#include "tuner/rewrite/steps/draft.h"

/* Their answers can be worked out from the global ids and the application's local size. */
#define IMITABLE "get_local_id get_local_size get_enqueued_local_size get_group_id get_num_groups"
#define GRID_QUERIES "get_global_id get_global_size get_global_offset"

static bool has_whole_groups(const KernelLaunch *launch) {
    for (unsigned axis = 0; launch && axis < 3; axis++)
        if (!launch->local[axis] || launch->global[axis] % launch->local[axis])
            return false;
    return launch;
}

static bool is_commutative(const Node *call) {
    const char *operation = strrchr(call->text, '_');
    return operation && is_among(operation + 1, "add sub inc dec min max and or xor") &&
           call->type->kind == TYPE_INTEGER;
}

/* An atomic shows the order of work-items unless its result is dropped. */
static const Node *ordered_atomic(const Node *node, bool dropped) {
    if (node->kind == NODE_CALL && node->call == CALL_ATOMIC && !(dropped && is_commutative(node)))
        return node;
    EACH (kid, node->kids) {
        const Node *found = ordered_atomic(*kid, node->kind == NODE_BLOCK);
        if (found)
            return found;
    }
    return NULL;
}

/* An atomic's own argument is volatile only by its declaration. */
static const Node *volatile_use(const Node *node) {
    if (node->kind == NODE_CALL && node->call == CALL_ATOMIC)
        return NULL;
    if (node->type && node->type->is_volatile && node->type->space != SPACE_PRIVATE)
        return node;
    EACH (kid, node->kids) {
        const Node *found = volatile_use(*kid);
        if (found)
            return found;
    }
    return NULL;
}

static bool tells_group(const Node *node, const void *subject) {
    if (node->kind == NODE_VARIABLE) {
        const Type *type = node->variable->type;
        return type_innermost(type->kind == TYPE_POINTER ? type->element : type)->space ==
               SPACE_LOCAL;
    }
    if (node->kind != NODE_CALL || node->function)
        return false;
    if (node->call == CALL_GROUP)
        return !is_among(node->text, IMITABLE) || tree_has_effects(node) ||
               !has_whole_groups(((const Subject *)subject)->launch);
    if (node->call == CALL_GRID)
        return !is_among(node->text, GRID_QUERIES " get_work_dim") || tree_has_effects(node);
    return node->call >= CALL_FENCE;
}

Permission group_permission(const Subject *subject) {
    const Node *body = subject->kernel.body, *barrier = tree_find_call(body, CALL_BARRIER);
    const Node *found = barrier ? barrier : tree_find(body, tells_group, subject);

    if (found && found->kind == NODE_VARIABLE)
        return denied("work-items share the local memory `%s` at %s", found->variable->name,
                      place_text(found->place));
    if (found)
        return denied("`%s` at %s depends on %s", found->text, place_text(found->place),
                      found->call == CALL_PRINTS ? "the order of work-items" : "the work-group");
    if ((found = ordered_atomic(body, false)))
        return denied("the result of `%s` at %s depends on the order of work-items", found->text,
                      place_text(found->place));
    if ((found = volatile_use(body)))
        return denied("work-items may talk through volatile memory at %s",
                      place_text(found->place));
    return ALLOWED;
}

static bool needs_true_group(const Node *node, const void *subject) {
    return node->kind == NODE_CALL && node->call != CALL_FENCE &&
           !node_is_builtin(node, "barrier work_group_barrier") && tells_group(node, subject);
}

bool may_take_whole_groups(const Subject *subject) {
    const Node *body = subject->kernel.body;
    const KernelLaunch *launch = subject->launch;

    if (!has_whole_groups(launch) || subject->analysis.steps[REWRITE_BLOCK].allowed)
        return false;
    Wide items = (Wide)launch->local[0] * launch->local[1] * launch->local[2];
    return items > 1 && items <= BLOCK_MAX_LOCKSTEP &&
           !tree_find(body, needs_true_group, subject) && !ordered_atomic(body, false) &&
           !volatile_use(body);
}

static const Type *size_type(void) {
    return type_integer(8, false);
}

static Node *size_number(uint64_t value) {
    return node_fact(size_type(), value);
}

Node *grid_query(const char *name, unsigned axis) {
    Node *call = CALL(size_type(), name, node_number(type_int, axis));

    call->call = starts_with(name, "get_global") ? CALL_GRID : CALL_GROUP;
    return call;
}

typedef Node *Answer(Draft *draft, const char *query, unsigned axis);

/* The axis need not be a constant. Past the third, sizes are 1 and the rest 0. */
static Node *query_answer(Draft *draft, Node *call, Answer *answer) {
    Node *chosen = size_number(strstr(call->text, "size") || strstr(call->text, "num"));
    Wide axis;

    if (node_constant(KID(call, 0), &axis))
        return axis >= 0 && axis < 3 ? answer(draft, call->text, axis) : chosen;
    for (unsigned each = 3; each-- > 0;) {
        Node *test =
            node_binary(node_cast(size_type(), tree_copy(KID(call, 0))), "==", size_number(each));
        chosen =
            NODE(NODE_CHOICE, size_type(), NULL, test, answer(draft, call->text, each), chosen);
    }
    return chosen;
}

static Node *group_size_answer(Draft *draft, const char *query, unsigned axis) {
    const KernelLaunch *launch = draft->launch;
    return size_number(equal(query, "get_num_groups") ? launch->global[axis] / launch->local[axis]
                                                      : launch->local[axis]);
}

static Node *group_answer(Draft *draft, const char *query, unsigned axis) {
    if (!strstr(query, "_id"))
        return group_size_answer(draft, query, axis);
    Node *position =
        node_offset(grid_query("get_global_id", axis), -(Wide)draft->launch->offset[axis]);
    return node_binary(position, equal(query, "get_local_id") ? "%" : "/",
                       size_number(draft->launch->local[axis]));
}

static Node *group_query_replace(Node *node, void *context) {
    Draft *draft = context;

    if (!node_is_builtin(node, IMITABLE))
        return node;
    draft->variant.same_local = true;
    return query_answer(draft, node, group_answer);
}

void group_release(Draft *draft) {
    require(draft->analysis->steps[REWRITE_WORK_GROUP]);
    draft->kernel.attributes = "";
    draft->variant.own_local = false;
    tree_map(draft->kernel.body, group_query_replace, draft);
}

static Node *swapped_answer(Draft *draft, const char *query, unsigned axis) {
    (void)draft;
    return grid_query(query, axis < 2 ? 1 - axis : axis);
}

static Node *query_swap(Node *node, void *draft) {
    return node_is_builtin(node, GRID_QUERIES) ? query_answer(draft, node, swapped_answer) : node;
}

void grid_swap(Draft *draft) {
    draft->variant.own_local = draft->variant.swapped = true;
    tree_map(draft->kernel.body, query_swap, draft);
}

static Variable *id_along(const Draft *draft, unsigned axis) {
    return draft->ids[draft->recipe->swap_axes && axis < 2 ? 1 - axis : axis];
}

static Node *grid_answer(Draft *draft, const char *query, unsigned axis) {
    if (equal(query, "get_global_id"))
        return node_cast(size_type(), node_variable(id_along(draft, axis)));
    return size_number(equal(query, "get_global_size") ? draft->launch->global[axis]
                                                       : draft->launch->offset[axis]);
}

Variable *member_id(Draft *draft, bool local, unsigned axis) {
    const KernelLaunch *launch = draft->launch;
    const char *name = format("%s%u", local ? "local_id" : "group_id", axis);

    EACH (known, draft->preamble->kids)
        if (equal((*known)->variable->name, name))
            return (*known)->variable;
    Variable *id = variable_new(name, id_along(draft, axis)->type);
    id->bounds = NEW(
        Range, 0, (local ? launch->local[axis] : launch->global[axis] / launch->local[axis]) - 1);
    block_add(
        draft->preamble,
        node_declare(
            id, node_cast(id->type, grid_query(local ? "get_local_id" : "get_group_id", axis))));
    return id;
}

/* The group stays, so all that is new of an id is its bounds. */
static Node *member_answer(Draft *draft, const char *query, unsigned axis) {
    if (!strstr(query, "_id"))
        return group_size_answer(draft, query, axis);
    return node_cast(size_type(),
                     node_variable(member_id(draft, equal(query, "get_local_id"), axis)));
}

static Node *image_answer(Draft *draft, Node *call) {
    unsigned i =
        parameter_index(draft->kernel.parameters, node_without_casts(KID(call, 0))->variable);

    if (i == draft->kernel.parameters.count)
        return call;
    Node *answer = image_query_answer(call, &draft->launch->arguments[i].image);
    draft->variant.same_arguments |= answer != call ? bit(i) : 0;
    return answer;
}

static Node *query_replace(Node *node, void *context) {
    Draft *draft = context;

    if (node->kind != NODE_CALL || node->function || tree_has_effects(node))
        return node;
    if (starts_with(node->text, "get_image_"))
        return image_answer(draft, node);
    if (equal(node->text, "get_work_dim"))
        return node_number(node->type, draft->launch->dimensions);
    if (is_among(node->text, IMITABLE) && has_whole_groups(draft->launch))
        return query_answer(draft, node, member_answer);
    return is_among(node->text, GRID_QUERIES) ? query_answer(draft, node, grid_answer) : node;
}

static bool names_id(const Node *node, const void *axis) {
    const Node *value = node->kind == NODE_DECLARE && node->kids.count ? KID(node, 0) : node;
    Wide asked;

    while (value->kind == NODE_CAST)
        value = KID(value, 0);
    return node->kind == NODE_DECLARE && node_is_builtin(value, "get_global_id") &&
           node_constant(KID(value, 0), &asked) && asked == *(const unsigned *)axis;
}

void grid_fix(Draft *draft) {
    const KernelLaunch *launch = draft->launch;

    for (unsigned axis = 0; axis < 3; axis++) {
        const Node *named = tree_find(draft->kernel.body, names_id, &axis);
        Wide end = (Wide)launch->offset[axis] + launch->global[axis];
        if (end > INT64_MAX / 4)
            refuse("the grid is too large");
        /* With room for the last block and group to overshoot. */
        Variable *id = variable_new(named ? named->variable->name : format("id%u", axis),
                                    end <= INT32_MAX / 4 ? type_int : type_long);
        id->bounds = NEW(Range, launch->offset[axis], end - 1);
        draft->ids[draft->recipe->swap_axes && axis < 2 ? 1 - axis : axis] = id;
    }
    draft->variant.same_grid = true;
    tree_map(draft->kernel.body, query_replace, draft);
}

/* Which buffers' contents decide where a kernel reads and writes, and how long it runs. Other data
 * can safely be put only in the rest. */
#include "tuner/rewrite/passes/passes.h"

typedef struct {
    uint64_t steering;
    uint64_t memory; /* what can be read through a pointer that is not traced */
    uint64_t exits;  /* what decides whether a statement is skipped by a jump */
    bool changed;
} Flow;

static void add(Flow *flow, uint64_t *mask, uint64_t more) {
    flow->changed |= (more & ~*mask) != 0;
    *mask |= more;
}

static bool is_indirect(const Node *node) {
    return (node->kind == NODE_TARGET || node->kind == NODE_INDEX) && !node_owner(node);
}

static bool touches_memory(const Node *node) {
    return node->kind == NODE_ACCESS || node->kind == NODE_INDEX || node->kind == NODE_TARGET ||
           (node->kind == NODE_CALL && (node->call == CALL_READS || node->call >= CALL_WRITES));
}

static void store(Flow *flow, const Node *place, uint64_t sources) {
    while (place->kind == NODE_SWIZZLE || place->kind == NODE_ADDRESS)
        place = KID(place, 0);
    Variable *variable = place->kind == NODE_ACCESS ? place->variable : node_owner(place);
    if (variable)
        add(flow, &variable->mask, sources);
    if (!variable || variable->addressed)
        add(flow, &flow->memory, sources);
}

/* Returns the arguments that the node's value depends on. `control` decides whether it runs. */
static uint64_t follow(Flow *flow, const Node *node, uint64_t control) {
    bool loops = node->kind == NODE_LOOP || node->kind == NODE_DO;
    bool branches = loops || node->kind == NODE_IF || node->kind == NODE_SWITCH ||
                    node->kind == NODE_CHOICE || node_is(node, NODE_BINARY, "&& ||");
    bool on_image =
        node->kind == NODE_CALL && node->kids.count && KID(node, 0)->type->kind == TYPE_IMAGE;
    uint64_t sources = 0;

    for (size_t i = 0; i < node->kids.count; i++) {
        uint64_t kid = follow(flow, KID(node, i), control);
        bool address =
            node->kind == NODE_ACCESS || (node->kind == NODE_INDEX && i == 1) ||
            (on_image && i > 0 && !(node->call == CALL_WRITES && i + 1 == node->kids.count));
        bool divisor = i == 1 && node->text && is_among(node->text, "/ % /= %=") &&
                       type_lane(node->type)->kind == TYPE_INTEGER;
        bool moves_pointer = node->type && node->type->kind == TYPE_POINTER &&
                             KID(node, i)->type->kind == TYPE_INTEGER;
        if (address || divisor || moves_pointer || (loops && i == 0))
            add(flow, &flow->steering, kid);
        if (branches && i == 0)
            control |= kid;
        sources |= kid;
    }
    if (touches_memory(node) || loops)
        add(flow, &flow->steering, control | flow->exits);
    if (node_is_exit(node))
        add(flow, &flow->exits, control);
    if (on_image && node->call == CALL_PURE)
        return 0;
    if (node->kind == NODE_VARIABLE || node->kind == NODE_ACCESS)
        sources |= node->variable->mask | (node->variable->addressed ? flow->memory : 0);
    if (is_indirect(node) || (node->kind == NODE_CALL && touches_memory(node) && !on_image))
        sources |= flow->memory;
    if (node->kind == NODE_DECLARE)
        add(flow, &node->variable->mask, sources);
    if (node->kind == NODE_ASSIGN || node->kind == NODE_STEP)
        store(flow, KID(node, 0), (node->kind == NODE_STEP ? 0 : sources) | control);
    EACH (kid, node->kids)
        if (node->kind == NODE_CALL && node->call >= CALL_WRITES &&
            (*kid)->type->kind == TYPE_POINTER)
            store(flow, (*kid)->kind == NODE_ADDRESS ? *kid : node, sources | control);
    return sources;
}

uint64_t steering_arguments(Node *body, Variables parameters) {
    Flow flow = {.changed = true};

    tree_survey(body);
    for (size_t i = 0; i < parameters.count; i++) {
        const Type *type = parameters.items[i]->type;
        parameters.items[i]->mask = (uint64_t)(type_is_buffer(type) || type->kind == TYPE_IMAGE)
                                    << i;
    }
    while (flow.changed) {
        flow.changed = false;
        follow(&flow, body, 0);
    }
    return flow.steering;
}

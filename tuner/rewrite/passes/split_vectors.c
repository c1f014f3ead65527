/* With a variable for each lane, the simplifier can follow coordinates, lanes that nothing needs
 * disappear, and a CPU's compiler can vectorise across work-items. */
#include "tuner/rewrite/passes/passes.h"

#define MAX_LANES 4

/* The language fixes their results, or leaves a choice that no driver makes by the width. */
#define EXACT_BUILTINS \
    "min max clamp abs abs_diff add_sat sub_sat hadd rhadd mad24 mul24 fabs fmin fmax floor ceil " \
    "trunc rint round copysign fma mad sqrt"

static bool is_short_vector(const Type *type) {
    return type->kind == TYPE_VECTOR && type->count <= MAX_LANES &&
           !equal(type->element->name, "half") && !type->is_volatile;
}

static bool is_leaf(const Node *node) {
    if (node->kind == NODE_CAST || node->kind == NODE_UNARY)
        return node->type->kind != TYPE_VECTOR && is_leaf(KID(node, 0));
    return node->kind == NODE_VARIABLE || node->kind == NODE_NUMBER || node->kind == NODE_TEXT;
}

static bool is_conversion(const Node *node) {
    return node->kind == NODE_CALL && !node->function && starts_with(node->text, "convert_");
}

static bool is_selection(const Node *node) {
    return node_is_builtin(node, "select") ||
           (node->kind == NODE_CHOICE && KID(node, 0)->type->kind == TYPE_VECTOR);
}

static bool works_by_lane(const Node *node) {
    if (!is_short_vector(node->type))
        return false;
    EACH (kid, node->kids)
        if ((*kid)->type->kind == TYPE_VECTOR && !is_short_vector((*kid)->type))
            return false;
    /* A small lane's shift count wraps sooner than an int's. */
    if (node_is(node, NODE_BINARY, "<< >>"))
        return node->type->element->bytes >= 4;
    return node_is(node, NODE_BINARY, "+ - * / % & | ^ < <= > >= == !=") ||
           node_is(node, NODE_UNARY, "- + ~") || node_is_builtin(node, EXACT_BUILTINS) ||
           is_conversion(node) || is_selection(node);
}

/* A scalar operand is first made a vector of the type that the others have. */
static const Type *operand_type(const Node *node) {
    for (size_t i = 0; i < node->kids.count && !is_selection(node); i++)
        if (KID(node, i)->type->kind == TYPE_VECTOR)
            return KID(node, i)->type;
    return node->type;
}

static Node *lane_operation(const Node *node, Node *const operands[3]) {
    const Type *element = node->type->element;

    assert(operands[0]);
    if (is_selection(node)) {
        assert(operands[1] && operands[2]);
        Node *sign = operands[node->kind == NODE_CHOICE ? 0 : 2];
        sign = node_cast(type_integer(MAX(sign->type->bytes, 4), true),
                         node_cast(type_integer(sign->type->bytes, true), sign));
        const Type *type = element->bytes < 4 ? type_int : element;
        return node_cast(element,
                         NODE(NODE_CHOICE, type, NULL,
                              node_binary(sign, "<", node_number(sign->type, 0)),
                              node_cast(type, operands[1]),
                              node_cast(type, operands[node->kind == NODE_CHOICE ? 2 : 0])));
    }
    if (is_conversion(node)) {
        const char *modes = node->text + strlen("convert_") + strlen(node->type->name);
        return CALL(element, format("convert_%s%s", element->name, modes), operands[0]);
    }
    Node *lane = NODE(node->kind, element, node->text, NULL);
    bool promotes = node->kind != NODE_CALL && operands[0]->type->bytes < 4;
    for (size_t k = 0; k < node->kids.count; k++)
        APPEND(lane->kids, promotes
                               ? node_cast(type_integer(4, !equal(node->text, "*")), operands[k])
                               : operands[k]);
    if (node->kind == NODE_BINARY && operator_is_test(node->text)) {
        lane->type = type_int;
        return node_cast(element, NODE(NODE_UNARY, type_int, "-", lane));
    }
    lane->type = promotes ? KID(lane, 0)->type : element;
    return node_cast(element, lane);
}

static bool picks_exist(const Node *swizzle) {
    unsigned picks[16], count = swizzle_lanes(swizzle, picks);

    for (unsigned i = 0; i < count; i++)
        if (picks[i] >= KID(swizzle, 0)->type->count)
            return false;
    return true;
}

static bool lanes_of(Node *node, Node *out, Node **ret);

/* Only one arm is evaluated, so neither can put anything before the statement. */
static bool choice_lanes(Node *node, Node *out, Node **ret) {
    Node *arms[2][16], *test;

    if (KID(node, 0)->type->kind != TYPE_INTEGER || node->type->element->bytes < 4 ||
        !lanes_of(tree_copy(KID(node, 1)), NULL, arms[0]) ||
        !lanes_of(tree_copy(KID(node, 2)), NULL, arms[1]) || !lanes_of(KID(node, 0), out, &test))
        return false;
    for (unsigned i = 0; i < node->type->count; i++)
        ret[i] =
            NODE(NODE_CHOICE, node->type->element, NULL, tree_copy(test), arms[0][i], arms[1][i]);
    return true;
}

/* Gives a pure expression's lanes. What is needed more than once, or must not be fused with a sum
 * that it was apart from, goes to a variable in `out`. With no `out`, that gives false. */
static bool lanes_of(Node *node, Node *out, Node **ret) {
    unsigned count = node->type->kind == TYPE_VECTOR ? node->type->count : 1, picks[16];
    Node *parts[3][16] = {0};

    if (node->type->kind != TYPE_VECTOR) {
        bool repeatable =
            is_leaf(node) || (node->type->kind == TYPE_INTEGER && !tree_reads_memory(node));
        if (!repeatable && !out)
            return false;
        ret[0] = repeatable ? node_cast(node->type, node) : node_keep(out, "part", node);
    } else if (node->kind == NODE_VARIABLE) {
        for (unsigned i = 0; i < count; i++)
            ret[i] = node->variable->lanes ? node_variable(node->variable->lanes[i])
                                           : node_lane(tree_copy(node), i);
    } else if (node->kind == NODE_CAST && KID(node, 0)->type->kind != TYPE_VECTOR &&
               !type_is_bool(KID(node, 0)->type)) {
        if (!lanes_of(node_cast(node->type->element, KID(node, 0)), out, parts[0]))
            return false;
        for (unsigned i = 0; i < count; i++)
            ret[i] = tree_copy(parts[0][0]);
    } else if (node->kind == NODE_VECTOR) {
        EACH (kid, node->kids) {
            bool vector = (*kid)->type->kind == TYPE_VECTOR;
            Node *part = vector ? *kid : node_cast(node->type->element, *kid);
            if (vector && part->kind != NODE_VARIABLE && out)
                part = node_keep(out, "part", part);
            if ((vector && part->kind != NODE_VARIABLE) || !lanes_of(part, out, ret))
                return false;
            ret += vector ? part->type->count : 1;
        }
    } else if (node->kind == NODE_SWIZZLE && KID(node, 0)->kind == NODE_VARIABLE &&
               picks_exist(node)) {
        lanes_of(KID(node, 0), out, parts[0]);
        swizzle_lanes(node, picks);
        for (unsigned i = 0; i < count; i++)
            ret[i] = tree_copy(parts[0][picks[i]]);
    } else if (works_by_lane(node)) {
        for (size_t k = 0; k < node->kids.count; k++) {
            Node *kid = KID(node, k);
            if (!lanes_of(kid->type->kind == TYPE_VECTOR
                              ? kid
                              : NODE(NODE_CAST, type_plain(operand_type(node)), NULL, kid),
                          out, parts[k]))
                return false;
        }
        for (unsigned i = 0; i < count; i++)
            ret[i] = lane_operation(node, (Node *[]){parts[0][i], parts[1][i], parts[2][i]});
    } else if (node->kind != NODE_CHOICE || !is_short_vector(node->type) ||
               !choice_lanes(node, out, ret)) {
        return out && lanes_of(node_keep(out, "lanes", node), out, ret);
    }
    return true;
}

/* The split variable that a statement sets, wholly or through a swizzle. */
static Variable *split_target(const Node *node) {
    if (node->kind == NODE_DECLARE)
        return node->variable;
    if (node->kind != NODE_ASSIGN)
        return NULL;
    const Node *place = KID(node, 0)->kind == NODE_SWIZZLE ? KID(KID(node, 0), 0) : KID(node, 0);
    return place->kind == NODE_VARIABLE ? place->variable : NULL;
}

static bool sets_one_lane(const Node *node) {
    const Node *place = KID(node, 0);
    return place->kind == NODE_SWIZZLE && place->type->kind != TYPE_VECTOR &&
           KID(place, 0)->kind == NODE_VARIABLE;
}

static bool can_split_statement(const Node *node) {
    if (node->kind == NODE_DECLARE)
        return !node->kids.count ||
               (KID(node, 0)->kind != NODE_LIST && !tree_has_effects(KID(node, 0)));
    return node_is(node, NODE_ASSIGN,
                   node->type && type_lane(node->type)->bytes == 2 ? "= += -=" : "= += -= *= /=") &&
           split_target(node) && !tree_has_effects(KID(node, 1)) &&
           !(KID(node, 0)->kind == NODE_SWIZZLE && is_among(KID(node, 0)->text, "hi odd"));
}

/* Marks the variables that must stay whole. `statement`: more statements may go in its place. */
static void exclusions_mark(const Node *node, bool statement, bool in_steps) {
    bool sets = node->kind == NODE_ASSIGN || node->kind == NODE_STEP;
    Variable *variable = node->kind == NODE_DECLARE ? node->variable
                         : sets                     ? node_owner(KID(node, 0))
                                                    : NULL;

    if (variable && !(sets && sets_one_lane(node)) && !(statement && can_split_statement(node)))
        variable->marked = true;
    for (size_t i = 0; i < node->kids.count; i++)
        exclusions_mark(KID(node, i), node->kind == NODE_BLOCK && !in_steps,
                        node->kind == NODE_LOOP && i == 2);
}

static void lanes_create(const Node *node, bool coordinates_only) {
    Variable *variable = node->variable;

    if (node->kind == NODE_DECLARE && is_short_vector(variable->type) && !variable->marked &&
        !variable->addressed &&
        (!coordinates_only ||
         (variable->type->element->kind == TYPE_INTEGER && variable->type->element->bytes >= 4))) {
        variable->lanes = allocate(MAX_LANES * sizeof(Variable *));
        for (unsigned i = 0; i < variable->type->count; i++)
            variable->lanes[i] =
                variable_new(format("%s_%c", variable->name, "xyzw"[i]), variable->type->element);
    }
    EACH (kid, node->kids)
        lanes_create(*kid, coordinates_only);
}

static bool reads_other_lane(Node *const *values, Node *const *places, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        for (unsigned k = 0; k < i; k++)
            if (tree_find_use(values[i], places[k]->variable))
                return true;
    return false;
}

static Node *uses_split(Node *node);

static Node *statement_split(Node *node, const Variable *variable) {
    Node *out = BLOCK(NULL), *values[16] = {0}, *places[16];
    bool declares = node->kind == NODE_DECLARE;
    unsigned picks[16] = {0, 1, 2, 3}, count = variable->type->count;

    if (!declares && KID(node, 0)->kind == NODE_SWIZZLE)
        count = swizzle_lanes(KID(node, 0), picks);
    if (node->kids.count) {
        Node *value = KID(node, node->kids.count - 1);
        if (value->type->kind != TYPE_VECTOR)
            value = NODE(NODE_CAST, type_vector(variable->type->element, count), NULL, value);
        lanes_of(value, out, values);
        out = uses_split(out);
    }
    for (unsigned i = 0; i < count; i++) {
        places[i] = node_variable(variable->lanes[picks[i]]);
        values[i] = values[i] ? uses_split(values[i]) : NULL;
    }
    if (!declares && reads_other_lane(values, places, count)) {
        /* All lanes are computed before any is set. */
        for (unsigned i = 0; i < count; i++) {
            Node *old = node_keep(out, "old", tree_copy(places[i]));
            places[i]->variable->replacement = old;
        }
        for (unsigned i = 0; i < count; i++)
            values[i] = tree_copy(values[i]);
        for (unsigned i = 0; i < count; i++)
            places[i]->variable->replacement = NULL;
    }
    for (unsigned i = 0; i < count; i++)
        block_add(out, declares
                           ? node_declare(places[i]->variable, values[i])
                           : NODE(NODE_ASSIGN, places[i]->type, node->text, places[i], values[i]));
    return out;
}

static Node *uses_split(Node *node) {
    Variable *target = split_target(node);
    Node *lanes[16];
    unsigned picks[16];

    if (target && target->lanes && (node->kind == NODE_DECLARE || !sets_one_lane(node)))
        return statement_split(node, target);
    if (node->kind == NODE_SWIZZLE && node->type->kind != TYPE_VECTOR && !tree_has_effects(node) &&
        (node->type->kind == TYPE_INTEGER || KID(node, 0)->kind == NODE_VARIABLE) &&
        !(KID(node, 0)->kind == NODE_VARIABLE && !KID(node, 0)->variable->lanes) &&
        lanes_of(tree_copy(KID(node, 0)), NULL, lanes)) {
        swizzle_lanes(node, picks);
        if (picks[0] < KID(node, 0)->type->count)
            return uses_split(lanes[picks[0]]);
    }
    if (node->kind == NODE_VARIABLE && node->variable->lanes) {
        Node *whole = NODE(NODE_VECTOR, type_plain(node->type), NULL, NULL);
        for (unsigned i = 0; i < node->type->count; i++)
            APPEND(whole->kids, node_variable(node->variable->lanes[i]));
        return whole;
    }
    Nodes kids = node->kids;
    node->kids = (Nodes){0};
    EACH (kid, kids)
        if (node->kind == NODE_BLOCK)
            block_add(node, uses_split(*kid));
        else
            APPEND(node->kids, uses_split(*kid));
    return node;
}

void vectors_split(Node *body, bool coordinates_only) {
    tree_survey(body);
    exclusions_mark(body, false, false);
    lanes_create(body, coordinates_only);
    uses_split(body);
}

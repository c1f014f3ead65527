/* Making nodes, and asking about one. */
#include "tuner/rewrite/tree/tree.h"

#include <ctype.h>

Node *node_new(NodeKind kind, const Type *type, const char *text, Node *const *kids) {
    Node *node = NEW(Node, .kind = kind, .type = type, .text = text);

    if (*kids)
        node->place = (*kids)->place;
    for (; *kids; kids++)
        if (kind == NODE_BLOCK)
            block_add(node, *kids);
        else
            APPEND(node->kids, *kids);
    return node;
}

Variable *variable_new(const char *name, const Type *type) {
    return NEW(Variable, .name = name, .type = type);
}

Node *node_number(const Type *type, Wide value) {
    return NEW(Node, .kind = NODE_NUMBER, .type = type_plain(type), .value = value);
}

Node *node_fact(const Type *type, Wide value) {
    Node *node = node_number(type, value);

    node->run_time = true;
    return node;
}

Node *node_text(const Type *type, const char *text) {
    return NODE(NODE_TEXT, type, text, NULL);
}

Node *node_variable(Variable *variable) {
    return NEW(Node, .kind = NODE_VARIABLE, .type = variable->type, .variable = variable);
}

Node *node_cast(const Type *type, Node *node) {
    if (node->kind == NODE_NUMBER && type->kind == TYPE_INTEGER && !type_equal(type, node->type))
        return (node->run_time ? node_fact : node_number)(type, type_wrap(type, node->value));
    if (node->kind == NODE_CAST && KID(node, 0)->type->kind != TYPE_ARRAY)
        node->implicit = false;
    return type_equal(type, node->type) ? node : NODE(NODE_CAST, type_plain(type), NULL, node);
}

Node *node_binary(Node *left, const char *sign, Node *right) {
    const Type *type = operator_is_test(sign) ? type_int
                       : equal(sign, ",")     ? right->type
                                              : left->type;
    return NODE(NODE_BINARY, type_plain(type), sign, left, right);
}

Node *node_offset(Node *node, Wide addend) {
    if (addend == 0)
        return node;
    return node_binary(node, addend < 0 ? "-" : "+",
                       node_number(node->type, addend < 0 ? -addend : addend));
}

Node *node_and(Node *left, Node *right) {
    return left && right ? node_binary(left, "&&", right) : left ? left : right;
}

Node *node_between(Node *value, Range range) {
    return node_and(node_binary(value, ">=", node_number(value->type, range.least)),
                    node_binary(tree_copy(value), "<=", node_number(value->type, range.most)));
}

Node *node_assign(Node *place, Node *value) {
    return NODE(NODE_ASSIGN, type_plain(place->type), "=", place, value);
}

Node *node_declare(Variable *variable, Node *initial) {
    Node *node = NODE(NODE_DECLARE, NULL, NULL, initial);
    node->variable = variable;
    return node;
}

Node *node_if(Node *condition, Node *then, Node *otherwise) {
    return NODE(NODE_IF, NULL, NULL, condition, BLOCK(then), BLOCK(otherwise));
}

Node *node_count(Variable *counter, Node *from, Node *to, Node *body) {
    Node *step = NODE(NODE_STEP, counter->type, "++", node_variable(counter));

    step->postfix = true;
    return BLOCK(node_declare(counter, from),
                 NODE(NODE_LOOP, NULL, NULL, node_binary(node_variable(counter), "<", to),
                      BLOCK(body), BLOCK(step)));
}

Node *node_index(Node *array, Node *index) {
    const Type *element = array->type->element;

    if (array->type->kind == TYPE_ARRAY) {
        array = NODE(NODE_CAST, type_pointer(element), NULL, array);
        array->implicit = true;
    }
    return NODE(NODE_INDEX, element, NULL, array, index);
}

Node *node_lane(Node *vector, unsigned lane) {
    const char *name = vector->type->count <= 4 ? format("%c", "xyzw"[lane]) : format("s%x", lane);

    if (vector->type->kind != TYPE_VECTOR)
        return vector;
    return NODE(NODE_SWIZZLE, vector->type->element, name, node_cast(vector->type, vector));
}

Node *node_access(Variable *buffer, const Type *type, Node *offset) {
    Node *access = NODE(NODE_ACCESS, type, NULL, offset);

    access->variable = buffer;
    return access;
}

Node *node_keep(Node *block, const char *name, Node *value) {
    Variable *variable = variable_new(name, type_plain(value->type));

    block_add(block, node_declare(variable, value));
    return node_variable(variable);
}

void block_add(Node *block, Node *statement) {
    if (statement->kind != NODE_BLOCK || statement->variable) {
        APPEND(block->kids, statement);
        return;
    }
    EACH (kid, statement->kids)
        block_add(block, *kid);
}

bool node_is(const Node *node, NodeKind kind, const char *texts) {
    return node->kind == kind && is_among(node->text, texts);
}

bool node_is_builtin(const Node *node, const char *names) {
    return node_is(node, NODE_CALL, names) && !node->function;
}

bool node_is_exit(const Node *node) {
    return node->kind == NODE_BREAK || node->kind == NODE_CONTINUE || node->kind == NODE_LEAVE;
}

bool node_constant(const Node *node, Wide *ret) {
    Wide a, b;

    if (!node->type || node->type->kind != TYPE_INTEGER)
        return false;
    if (node->kind == NODE_NUMBER) {
        *ret = node->value;
        return true;
    }
    if (node->kind == NODE_BINARY && !equal(node->text, ","))
        return node_constant(KID(node, 0), &a) && node_constant(KID(node, 1), &b) &&
               operator_apply(node->text, node->type, a, b, ret);
    if ((node->kind != NODE_CAST && !node_is(node, NODE_UNARY, "- +")) ||
        !node_constant(KID(node, 0), &a))
        return false;
    *ret = type_wrap(node->type, node_is(node, NODE_UNARY, "-") ? -a : a);
    return true;
}

Node *node_without_casts(Node *node) {
    while (node->kind == NODE_CAST && node->implicit)
        node = KID(node, 0);
    return node;
}

Variable *node_owner(const Node *place) {
    if (place->kind == NODE_VARIABLE)
        return place->variable;
    if (place->kind == NODE_MEMBER || place->kind == NODE_SWIZZLE)
        return node_owner(KID(place, 0));
    if (place->kind != NODE_INDEX)
        return NULL;
    const Node *base = node_without_casts(KID(place, 0));
    return base->type->kind == TYPE_POINTER ? NULL : node_owner(base);
}

uint64_t access_bytes(const Node *access) {
    const Type *type = access->type;
    return access->unaligned ? type->count * type->element->bytes : type->bytes;
}

unsigned swizzle_lanes(const Node *swizzle, unsigned ret[16]) {
    const char *name = swizzle->text;
    unsigned count = swizzle->type->kind == TYPE_VECTOR ? swizzle->type->count : 1;

    for (unsigned i = 0; i < count; i++) {
        if (is_among(name, "lo hi"))
            ret[i] = i + (*name == 'h' ? count : 0);
        else if (is_among(name, "even odd"))
            ret[i] = 2 * i + (*name == 'o');
        else if (tolower(*name) == 's')
            ret[i] = strtoul((char[]){name[i + 1], 0}, NULL, 16);
        else
            ret[i] = strcspn("xyzwrgba", (char[]){name[i], 0}) % 4;
    }
    return count;
}

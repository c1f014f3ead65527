/* Checking that every access to a buffer is known, and rewriting those accesses, are one walk, so
 * the two cannot disagree. */
#include "tuner/rewrite/passes/passes.h"

/* Where a pointer may point. Kept in a variable's `mask`. */
enum { INTO_BUFFER = 1, ELSEWHERE = 2 };

typedef struct {
    Variable *buffer;
    bool changed;
    Variables offsets; /* that stand for pointers */
} Tracer;

static Node *trace(Tracer *t, Node *node);
static Node *trace_kid(Tracer *t, Node *node, size_t i);
static Node *pointer_offset(Tracer *t, Node *node);
static unsigned place_origins(const Node *place);

static __attribute__((noreturn)) void escape(const Tracer *t, const Node *node) {
    refuse("`%s` escapes at %s", t->buffer->name, place_text(node->place));
}

static bool is_null(const Node *node) {
    if (node->kind == NODE_CAST)
        return is_null(KID(node, 0));
    return (node->kind == NODE_NUMBER && node->value == 0) || node_is(node, NODE_TEXT, "NULL");
}

static unsigned origins(const Node *node) {
    if (!node->type || node->type->kind != TYPE_POINTER || is_null(node))
        return 0;
    switch (node->kind) {
    case NODE_VARIABLE:
        return node->variable->mask;
    case NODE_ADDRESS:
        return place_origins(KID(node, 0));
    case NODE_CAST:
        if (KID(node, 0)->type->kind == TYPE_ARRAY)
            return place_origins(KID(node, 0));
        return KID(node, 0)->type->kind == TYPE_POINTER ? origins(KID(node, 0)) : ELSEWHERE;
    case NODE_ASSIGN:
    case NODE_STEP:
        return origins(KID(node, 0));
    case NODE_BINARY:
        return origins(KID(node, 1)) | (equal(node->text, ",") ? 0 : origins(KID(node, 0)));
    case NODE_CHOICE:
        return origins(KID(node, 1)) | origins(KID(node, 2));
    default:
        return ELSEWHERE;
    }
}

static unsigned place_origins(const Node *place) {
    if (place->kind == NODE_MEMBER || place->kind == NODE_SWIZZLE)
        return place_origins(KID(place, 0));
    if (place->kind == NODE_TARGET ||
        (place->kind == NODE_INDEX && KID(place, 0)->type->kind == TYPE_POINTER))
        return origins(KID(place, 0));
    return ELSEWHERE;
}

static bool points_in(const Node *node) {
    return origins(node) & INTO_BUFFER;
}

static void origins_spread(Tracer *t, const Node *node) {
    Variable *variable = NULL;

    if (node->kind == NODE_DECLARE && node->kids.count)
        variable = node->variable;
    else if (node_is(node, NODE_ASSIGN, "=") && KID(node, 0)->kind == NODE_VARIABLE)
        variable = KID(node, 0)->variable;
    if (variable) {
        uint64_t mask = variable->mask | origins(KID(node, node->kids.count - 1));
        t->changed |= mask != variable->mask;
        variable->mask = mask;
    }
    EACH (kid, node->kids)
        origins_spread(t, *kid);
}

/* Pointers that the tree does not declare are arguments, or lie in local memory. */
static void origins_start(const Tracer *t, const Node *node) {
    Variable *variable = node->variable;

    if (node->kind == NODE_DECLARE)
        variable->marked = true;
    if (node->kind == NODE_VARIABLE && (!variable->marked || variable->addressed))
        variable->mask |= variable == t->buffer ? INTO_BUFFER : ELSEWHERE;
    EACH (kid, node->kids)
        origins_start(t, *kid);
}

static Node *scaled(Tracer *t, Node *index, uint64_t bytes) {
    Node *wide = node_cast(type_long, trace(t, index));

    return bytes == 1 ? wide : node_binary(wide, "*", node_number(type_long, bytes));
}

static Node *sum(Node *left, Node *right) {
    return is_null(left) ? right : node_binary(left, "+", right);
}

static Variable *offset_variable(Tracer *t, Variable *pointer, const Node *user) {
    if (pointer->mask != INTO_BUFFER || pointer->addressed)
        refuse("`%s` escapes at %s, where `%s` may also point elsewhere", t->buffer->name,
               place_text(user->place), pointer->name);
    if (!pointer->lanes) {
        pointer->lanes = allocate(sizeof(Variable *));
        *pointer->lanes = variable_new(format("%s_offset", pointer->name), type_long);
        APPEND(t->offsets, *pointer->lanes);
    }
    return *pointer->lanes;
}

static bool is_one_lane(const Node *node) {
    return node->kind == NODE_SWIZZLE && node->type->kind != TYPE_VECTOR &&
           KID(node, 0)->kind != NODE_SWIZZLE;
}

static Node *place_offset(Tracer *t, Node *place) {
    Node *base = KID(place, 0);
    unsigned lanes[16];

    if (place->kind == NODE_TARGET)
        return pointer_offset(t, base);
    if (place->kind == NODE_INDEX) {
        Node *start = pointer_offset(t, base);
        return sum(start, scaled(t, KID(place, 1), place->type->bytes));
    }
    if (place->kind == NODE_MEMBER && base->type->record->packed)
        refuse("`%s` holds a packed struct at %s", t->buffer->name, place_text(place->place));

    if (place->kind == NODE_MEMBER)
        return node_offset(place_offset(t, base), place->value);
    if (!is_one_lane(place))
        escape(t, place);
    swizzle_lanes(place, lanes);
    return node_offset(place_offset(t, base), lanes[0] * place->type->bytes);
}

static Node *change_offset(Tracer *t, Node *node) {
    uint64_t bytes = node->type->element->bytes;

    if (KID(node, 0)->kind != NODE_VARIABLE)
        escape(t, node);
    Node *offset = node_variable(offset_variable(t, KID(node, 0)->variable, node));
    if (equal(node->text, "="))
        return node_assign(offset, pointer_offset(t, KID(node, 1)));
    Node *amount =
        node->kind == NODE_STEP ? node_number(type_long, bytes) : scaled(t, KID(node, 1), bytes);
    Node *changed = NODE(NODE_ASSIGN, type_long, *node->text == '+' ? "+=" : "-=", offset, amount);
    return node->postfix ? node_offset(changed, *node->text == '+' ? -(Wide)bytes : bytes)
                         : changed;
}

static Node *pointer_offset(Tracer *t, Node *node) {
    if (is_null(node))
        return node_number(type_long, 0);
    if (!points_in(node))
        escape(t, node);
    Node *first = node->kids.count ? KID(node, 0) : node;

    switch (node->kind) {
    case NODE_VARIABLE:
        if (node->variable == t->buffer)
            return node_number(type_long, 0);
        return node_variable(offset_variable(t, node->variable, node));
    case NODE_ADDRESS:
    case NODE_CAST:
        return node->kind == NODE_CAST && first->type->kind == TYPE_POINTER
                   ? pointer_offset(t, first)
                   : place_offset(t, first);
    case NODE_ASSIGN:
    case NODE_STEP:
        return change_offset(t, node);
    case NODE_CHOICE:
        return NODE(NODE_CHOICE, type_long, NULL, trace_kid(t, node, 0),
                    pointer_offset(t, KID(node, 1)), pointer_offset(t, KID(node, 2)));
    default:
        if (equal(node->text, ","))
            return node_binary(trace(t, first), ",", pointer_offset(t, KID(node, 1)));
        bool reversed = first->type->kind != TYPE_POINTER;
        return node_binary(pointer_offset(t, KID(node, reversed)), node->text,
                           scaled(t, KID(node, !reversed), node->type->element->bytes));
    }
}

static Node *access_new(const Tracer *t, const Type *type, Node *offset, const Node *user) {
    Node *access = node_access(t->buffer, type, offset);

    if (type->kind == TYPE_POINTER || (type->record && type->record->packed))
        refuse("`%s` holds pointers or a packed struct at %s", t->buffer->name,
               place_text(user->place));
    access->place = user->place;
    return access;
}

/* vload4(i, p), vstore_half(value, i, p), and so on. */
static Node *trace_vector_call(Tracer *t, Node *call) {
    size_t last = call->kids.count - 1;
    const char *digits = call->text + strcspn(call->text, "0123456789");
    unsigned lanes = *digits ? strtoul(digits, NULL, 10) : 1;
    unsigned stride = lanes == 3 && strstr(call->text, "a_half") ? 4 : lanes;
    const Type *element = KID(call, last)->type->element;
    Node *start = pointer_offset(t, KID(call, last));
    Node *offset = sum(start, scaled(t, KID(call, last - 1), stride * element->bytes));

    if (last == 2)
        KID(call, 0) = trace(t, KID(call, 0));
    if (strstr(call->text, "_half")) {
        KID(call, last - 1) = node_number(type_int, 0);
        KID(call, last) =
            NODE(NODE_ADDRESS, KID(call, last)->type, NULL,
                 access_new(t, lanes == 1 ? element : type_array(element, lanes), offset, call));
        return call;
    }
    Node *access =
        access_new(t, type_qualified(type_vector(element, lanes), element), offset, call);
    access->unaligned = true;
    return last == 2 ? node_assign(access, KID(call, 0)) : access;
}

static Node *trace_call(Tracer *t, Node *call) {
    bool moves_vector = starts_with(call->text, "vload") || starts_with(call->text, "vstore");

    if (moves_vector && points_in(KID(call, call->kids.count - 1)))
        return trace_vector_call(t, call);
    if (node_is_builtin(call, "prefetch") && points_in(KID(call, 0)) && !tree_has_effects(call))
        return node_number(type_int, 0);
    /* These touch just the one value that is pointed to. */
    bool single = call->call == CALL_ATOMIC ||
                  node_is_builtin(call, "fract frexp lgamma_r modf remquo sincos");
    EACH (kid, call->kids) {
        if (single && points_in(*kid))
            *kid = NODE(NODE_ADDRESS, (*kid)->type, NULL,
                        access_new(t, (*kid)->type->element, pointer_offset(t, *kid), call));
        else
            *kid = trace(t, *kid);
    }
    return call;
}

static Node *trace_statement(Tracer *t, Node *node) {
    if (node->kind == NODE_DECLARE && node->variable->mask & INTO_BUFFER)
        return node_declare(offset_variable(t, node->variable, node),
                            node->kids.count ? pointer_offset(t, KID(node, 0)) : NULL);
    if (!points_in(node))
        return trace(t, node);
    node->postfix = false;
    return pointer_offset(t, node);
}

static bool may_be_null(const Node *node, const void *unused) {
    (void)unused;
    return node->type && node->type->kind == TYPE_POINTER && is_null(node);
}

static bool is_buffer_itself(const Tracer *t, const Node *node) {
    while (node->kind == NODE_CAST && node->type->kind == TYPE_POINTER)
        node = KID(node, 0);
    return node->kind == NODE_VARIABLE && node->variable == t->buffer;
}

static bool is_tested(const Node *node, size_t kid) {
    if (node->kind == NODE_IF || node->kind == NODE_LOOP || node->kind == NODE_CHOICE)
        return kid == 0;
    if (node_is(node, NODE_BINARY, "== !="))
        return is_null(KID(node, 1 - kid));
    return node_is(node, NODE_UNARY, "!") || node_is(node, NODE_BINARY, "&& ||") ||
           (node->kind == NODE_CAST && type_is_bool(node->type));
}

/* Asking whether the argument is null reaches no memory. It is left as `(bool)buffer`. */
static Node *null_test(const Tracer *t) {
    return NODE(NODE_CAST, type_int, NULL,
                NODE(NODE_CAST, type_bool, NULL, node_variable(t->buffer)));
}

static Node *trace_kid(Tracer *t, Node *node, size_t i) {
    if (node->kind == NODE_BLOCK)
        return trace_statement(t, KID(node, i));
    return is_buffer_itself(t, KID(node, i)) && is_tested(node, i) ? null_test(t)
                                                                   : trace(t, KID(node, i));
}

static Node *trace(Tracer *t, Node *node) {
    bool is_place = node->kind == NODE_TARGET || node->kind == NODE_INDEX ||
                    node->kind == NODE_MEMBER || is_one_lane(node);

    if (is_place && place_origins(node) & INTO_BUFFER)
        return access_new(t, node->type, place_offset(t, node), node);
    if (node_is(node, NODE_BINARY, "- < > <= >= == !=") && points_in(KID(node, 0)) &&
        points_in(KID(node, 1)) && !tree_find(node, may_be_null, NULL)) {
        Node *bytes = node_number(type_long, KID(node, 0)->type->element->bytes);
        Node *result = node_binary(pointer_offset(t, KID(node, 0)), node->text,
                                   pointer_offset(t, KID(node, 1)));
        return equal(node->text, "-") ? node_binary(result, "/", bytes) : result;
    }
    for (size_t i = 0; i < 2 && node_is(node, NODE_BINARY, "== !="); i++)
        if (is_buffer_itself(t, KID(node, i)) && is_tested(node, i))
            return node_binary(null_test(t), node->text, node_number(type_int, 0));
    if (points_in(node))
        escape(t, node);
    if (node->kind == NODE_CALL)
        return trace_call(t, node);
    for (size_t i = 0; i < node->kids.count; i++)
        KID(node, i) = trace_kid(t, node, i);
    return node;
}

/* A number whose lowest bit divides the offset. An offset's variable has one in its `mask`. */
static uint64_t offset_bits(const Node *node) {
    if (node->kind == NODE_NUMBER)
        return node->value;
    if (node->kind == NODE_VARIABLE && node->variable->marked)
        return node->variable->mask;
    if (node_is(node, NODE_BINARY, "* ,"))
        return offset_bits(KID(node, 1));
    if (node->kind == NODE_ASSIGN || node_is(node, NODE_BINARY, "+ -") || node->kind == NODE_CHOICE)
        return offset_bits(KID(node, node->kids.count - 2)) |
               offset_bits(KID(node, node->kids.count - 1));
    return 1;
}

static Node *divisor_note(Node *node, void *context) {
    Tracer *t = context;
    Variable *variable = node->kind == NODE_ASSIGN ? KID(node, 0)->variable : node->variable;

    if (node->kind == NODE_ACCESS && variable == t->buffer) {
        uint64_t bits = offset_bits(KID(node, 0)) | LAYOUT_MAX_UNIT_BYTES;
        node->value = bits & -bits;
    } else if ((node->kind == NODE_ASSIGN || node->kind == NODE_DECLARE) && node->kids.count &&
               variable && variable->marked) {
        uint64_t bits = variable->mask | offset_bits(KID(node, node->kids.count - 1));
        t->changed |= bits != variable->mask;
        variable->mask = bits;
    }
    return node;
}

void buffer_trace(Node *body, Variable *parameter) {
    Tracer t = {.buffer = parameter, .changed = true};

    tree_survey(body);
    origins_start(&t, body);
    while (t.changed) {
        t.changed = false;
        origins_spread(&t, body);
    }
    trace(&t, body);
    tree_survey(body);
    EACH (offset, t.offsets)
        (*offset)->marked = true;
    for (t.changed = true; t.changed;) {
        t.changed = false;
        tree_map(body, divisor_note, &t);
    }
}

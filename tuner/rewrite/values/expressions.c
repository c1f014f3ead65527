/* The walk over an expression, and the statements that set variables. */
#include "tuner/rewrite/values/internal.h"

/* A variable stands for itself rather than for a longer form. */
#define MAX_KEPT_WEIGHT 40
#define MAX_KEPT_OPERATION_WEIGHT 12

static Node *walk(Simplifier *s, Node *node, bool in_address);

bool test_is_settled(const Node *test, bool *ret) {
    const Form *value = test->form ? form_within(test->form, test->type) : NULL;
    Range range = value ? form_range(value) : (Range){0, 1};

    *ret = range.least > 0 || range.most < 0;
    return *ret || range.least == range.most;
}

/* A compiler's front end fuses a product into a sum by how the expression is written. In braces, a
 * value is as opaque to it as a variable is. */
static Node *node_sealed(Node *node) {
    const Type *type = type_plain(node->type);
    return NODE(NODE_LITERAL, type, NULL, NODE(NODE_LIST, type, NULL, node_cast(type, node)));
}

static bool is_unknown_to_front_end(const Node *node, const void *unused) {
    (void)unused;
    return node->kind == NODE_CALL || node->kind == NODE_LITERAL || node->kind == NODE_ACCESS ||
           node->kind == NODE_INDEX || (node->kind == NODE_VARIABLE && !node->variable->initial);
}

static bool is_literal(const Node *node) {
    return !tree_find(node, is_unknown_to_front_end, NULL);
}

static bool is_floating(const Node *node) {
    return type_lane(node->type)->kind == TYPE_FLOAT;
}

static bool is_product(const Node *node) {
    if (node->kind == NODE_UNARY ||
        (node->kind == NODE_CAST && type_equal(node->type, KID(node, 0)->type)))
        return is_product(KID(node, 0));
    return node_is(node, NODE_BINARY, "*");
}

static Node *walk_assuming(Simplifier *s, Node *node, const Node *test, bool holds,
                           Range *ret_range) {
    Mark mark = state_mark();

    test_assume(test, holds);
    node = walk(s, node, false);
    if (node->form)
        *ret_range = form_range(exact_value(node));
    state_restore(mark);
    return node;
}

static Node *choice_walk(Simplifier *s, Node *node) {
    Node *test = KID(node, 0) = walk(s, KID(node, 0), false);
    Range ranges[2] = {0};
    bool holds;

    if (test_is_settled(test, &holds)) {
        Node *arm = KID(node, holds ? 1 : 2);
        bool fuses =
            is_floating(arm) && (is_product(arm) || (is_literal(arm) && !is_literal(node)));
        arm = walk(s, node_cast(node->type, arm), false);
        return fuses ? node_sealed(arm) : node_cast(node->type, arm);
    }
    for (unsigned i = 0; i < 2; i++)
        KID(node, i + 1) = walk_assuming(s, KID(node, i + 1), test, i == 0, &ranges[i]);
    if (KID(node, 1)->form && KID(node, 2)->form && !tree_has_effects(test))
        node->form = form_of_node(node, range_join(ranges[0], ranges[1]));
    return node;
}

static bool is_test(const Node *node) {
    return (node->kind == NODE_BINARY && operator_is_test(node->text)) ||
           node_is(node, NODE_UNARY, "!");
}

static Node *logic_walk(Simplifier *s, Node *node) {
    bool needs = equal(node->text, "&&"), holds;
    Node *left = KID(node, 0) = walk(s, KID(node, 0), false),
         *decided = node_number(type_int, !needs);
    bool left_settled = test_is_settled(left, &holds);

    if (left_settled && holds != needs)
        return walk(s, decided, false);
    Node *right = KID(node, 1) = walk_assuming(s, KID(node, 1), left, needs, &(Range){0});
    if (right->kind != NODE_NUMBER)
        return left_settled && is_test(right) ? right : node;
    if ((right->value != 0) != needs)
        return tree_has_effects(left) ? node : walk(s, decided, false);
    if (left_settled)
        return walk(s, node_number(type_int, needs), false);
    return is_test(left) ? left : node;
}

static bool list_range(const Node *list, Range *range) {
    Wide value;

    if (list->kind != NODE_LIST && !node_constant(list, &value))
        return false;
    if (list->kind != NODE_LIST) {
        *range = range_join(*range, (Range){value, value});
        return true;
    }
    EACH (kid, list->kids)
        if (!list_range(*kid, range))
            return false;
    return true;
}

/* The part of a constant's initial value that a place names, or NULL. With an index that is not
 * known, that is the whole list. */
static const Node *constant_part(const Node *place, bool *inexact) {
    Wide index;

    if (place->kind == NODE_VARIABLE)
        return place->variable->addressed ? NULL : place->variable->initial;
    if (place->kind != NODE_INDEX)
        return NULL;
    const Node *array = node_without_casts(KID(place, 0));
    const Node *list = array->type->kind == TYPE_ARRAY ? constant_part(array, inexact) : NULL;
    if (!list || list->kind != NODE_LIST || list->kids.count != array->type->count ||
        tree_find_kind(list, NODE_LABELLED))
        return NULL;
    *inexact |=
        !node_constant(KID(place, 1), &index) || index < 0 || index >= (Wide)list->kids.count;
    return *inexact ? list : KID(list, index);
}

static const Form *constant_form(const Node *place) {
    bool inexact = false;
    const Node *part = constant_part(place, &inexact);
    Range range = {0, 0};
    Wide value;

    if (!part || tree_has_effects(place))
        return NULL;
    if (!inexact)
        return node_constant(part, &value) ? form_constant(type_wrap(place->type, value)) : NULL;
    return list_range(part, &range) && range_fits(range, place->type) ? form_of_node(place, range)
                                                                      : NULL;
}

static Node *access_walk(Simplifier *s, Node *access) {
    Node *offset = KID(access, 0) = walk(s, KID(access, 0), true);

    if (offset->form)
        KID(access, 0) = node_cast(type_long, form_write(offset->form));
    return s->on_access ? s->on_access(s, access, offset->form) : access;
}

static void kids_walk(Simplifier *s, Node *node, bool in_address) {
    bool sets = node->kind == NODE_ASSIGN || node->kind == NODE_STEP || node->kind == NODE_ADDRESS;

    bool unfolded = node_is(node, NODE_BINARY, "*") && is_floating(node) && !is_literal(node);

    in_address &= node->kind == NODE_CAST || node_is(node, NODE_BINARY, "+ - *");
    for (size_t i = 0; i < node->kids.count; i++)
        if (!(sets && i == 0 && KID(node, 0)->kind == NODE_VARIABLE))
            KID(node, i) = walk(s, KID(node, i), in_address);
    /* Or the product would be rounded before the sum that it was fused with. */
    if (unfolded && is_literal(node))
        KID(node, 0) = node_sealed(KID(node, 0));
    if (node->run_time && node->kids.count && is_literal(KID(node, 0))) {
        const Type *type = KID(node, 0)->type;
        Node *zero = node_cast(type_lane(type), node_text(type_int, "LT_UNKNOWN_ZERO"));
        KID(node, 0) = node_cast(type, node_binary(node_cast(type, KID(node, 0)), "+", zero));
        node->run_time = false;
    }
}

static Node *walk(Simplifier *s, Node *node, bool in_address) {
    bool lazy = node->kids.count && KID(node, 0)->type->kind != TYPE_VECTOR;
    Node *simple = node;

    node->form = NULL;
    if (node->kind == NODE_ACCESS)
        simple = access_walk(s, node);
    else if (node->kind == NODE_CHOICE && lazy)
        simple = choice_walk(s, node);
    else if (node_is(node, NODE_BINARY, "&& ||") && node->type->kind == TYPE_INTEGER)
        simple = logic_walk(s, node);
    else
        kids_walk(s, node, in_address);
    if (simple->type->kind != TYPE_INTEGER || (simple != node && simple->form))
        return simple;

    if (simple->kind == NODE_NUMBER)
        simple->form = form_constant(simple->value);
    else if (simple->kind == NODE_VARIABLE && variable_is_followed(simple->variable) &&
             !simple->variable->marked)
        simple->form = variable_value(simple->variable);
    else if (simple->kind == NODE_VARIABLE || simple->kind == NODE_INDEX)
        simple->form = constant_form(simple);
    return integer_simplify(simple, in_address, s->spells_out);
}

/* Variables that change in the middle of an expression are not followed in it. */
Node *expression_simplify(Simplifier *s, Node *node) {
    Variables changing = variables_assigned(node);

    variables_forget(changing);
    EACH (variable, changing)
        (*variable)->marked = true;
    node = walk(s, node, false);
    EACH (variable, changing)
        (*variable)->marked = false;
    return node;
}

/* What `variable op= operand` gives, or NULL. */
static const Form *update_form(Variable *variable, const char *assignment, Node *operand) {
    const char *sign = format("%.*s", (int)strlen(assignment) - 1, assignment);
    Node *old = node_variable(variable);

    if (!operand || !operand->form || variable->type->bytes < 4 ||
        !type_equal(operand->type, variable->type))
        return NULL;
    old->form = variable_value(variable);
    return integer_simplify(node_binary(old, sign, operand), false, false)->form;
}

static void value_keep(Variable *variable, const Form *value) {
    if (value && value->terms.count && variable->bounds)
        value = NULL;
    variable_set(variable, value);
    bool bare = value && value->terms.count == 1 && value->terms.items[0].atom->sign;
    if (value && (form_weight(value) > (bare ? MAX_KEPT_OPERATION_WEIGHT : MAX_KEPT_WEIGHT) ||
                  (!variable->type->is_signed && !form_within(value, variable->type))))
        variable_set(variable, form_of_variable(variable, variable_range(variable), NULL));
}

static bool is_scaled_expression(const Term *term) {
    return term->atom->node && wide_size(term->factor) > 1;
}

/* `p = base + 3 * list[i]` becomes `index = list[i]; p = base + 3 * index`, which keeps the 3
 * known. */
static Node *atoms_name(Simplifier *s, Node *value, Node *out) {
    const Form *form = value->form;
    bool scaled = false;

    EACH (term, (form ? *form : (Form){0}).terms)
        scaled |= is_scaled_expression(term);
    if (!scaled || s->in_steps || !value->type->is_signed || value->type->bytes < 4)
        return value;
    EACH (term, value->form->terms) {
        if (!term->atom->node)
            continue;
        const Form *own = &(Form){.terms = {&(Term){term->atom, 1}, 1}};
        Variable *index =
            node_keep(out, "index", node_cast(term->atom->type, form_write(own)))->variable;
        variable_set(index, form_of_variable(index, form_range(own), NULL));
        form = form_add(form_add(form, -term->factor, own), term->factor, index->value);
    }
    value = node_cast(value->type, form_write(form));
    value->form = form;
    return value;
}

void effect_simplify(Simplifier *s, Node *node, Node *out) {
    bool declares = node->kind == NODE_DECLARE;
    bool sets = (node->kind == NODE_ASSIGN || node->kind == NODE_STEP) &&
                KID(node, 0)->kind == NODE_VARIABLE;
    Variable *variable = declares ? node->variable : sets ? KID(node, 0)->variable : NULL;
    Node *value = NULL;

    if (!variable) {
        block_add(out, expression_simplify(s, node));
        return;
    }
    if (node->kind != NODE_STEP && node->kids.count)
        value = expression_simplify(s, KID(node, node->kids.count - 1));
    if (value)
        value = KID(node, node->kids.count - 1) =
            variable_is_followed(variable) ? atoms_name(s, value, out) : value;
    block_add(out, node);
    if (!variable_is_followed(variable))
        return;
    if (node->kind == NODE_STEP)
        value_keep(variable, update_form(variable, *node->text == '+' ? "+=" : "-=",
                                         walk(s, node_number(variable->type, 1), false)));
    else if (declares || equal(node->text, "="))
        value_keep(variable, value && type_equal(value->type, variable->type) ? value->form : NULL);
    else
        value_keep(variable, update_form(variable, node->text, value));
}

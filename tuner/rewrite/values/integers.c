/* The form of one integer operation. Sums and products are followed modulo the type's range, which
 * is exact. Everything else is followed only where nothing can wrap. */
#include "tuner/rewrite/values/internal.h"

#define FORMS(...) ((const Form *[MAX_OPERANDS + 1]){__VA_ARGS__})
#define MOST_24_BITS ((1 << 23) - 1)

const Form *exact_value(const Node *node) {
    const Form *value = form_within(node->form, node->type);

    if (!value && !node->type->is_signed)
        interior_settle(node->form);
    return value ? value : form_of_node(node, type_range(node->type));
}

static bool has_forms(const Node *node) {
    EACH (kid, node->kids)
        if (!(*kid)->form)
            return false;
    return node->kids.count > 0;
}

/* 1 if it is not negative, 0 if it is, and -1 if that is not known. */
static int sign_known(const Form *form) {
    Range range = form_range(form);

    if (range.least >= 0 || range.most < 0)
        return range.least >= 0;
    interior_settle(form);
    return -1;
}

static const Form *kids_difference(const Node *node) {
    const Form *left = exact_value(KID(node, 0));
    return form_add(left, -1, exact_value(KID(node, 1)));
}

const Form *test_margin(const Node *test) {
    if (!node_is(test, NODE_BINARY, "< <= > >=") || !has_forms(test))
        return NULL;
    return form_shift(form_scale(kids_difference(test), test->text[0] == '<' ? -1 : 1),
                      test->text[1] ? 0 : -1);
}

static void zero_assume(const Form *form, bool zero) {
    Range range = form_range(form);

    if (zero || range.least == 0)
        form_assume_not_negative(form_shift(form, zero ? 0 : -1));
    if (zero || range.most == 0)
        form_assume_not_negative(form_shift(form_scale(form, -1), zero ? 0 : -1));
}

void test_assume(const Node *test, bool holds) {
    const Form *margin = test_margin(test);

    if (margin)
        form_assume_not_negative(holds ? margin : form_shift(form_scale(margin, -1), -1));
    else if (node_is(test, NODE_BINARY, "== !=") && has_forms(test))
        zero_assume(kids_difference(test), holds == (test->text[0] == '='));
    else if (node_is(test, NODE_UNARY, "!"))
        test_assume(KID(test, 0), !holds);
    else if (node_is(test, NODE_BINARY, holds ? "&&" : "||"))
        EACH (kid, test->kids)
            test_assume(*kid, holds);
}

/* For the result of a test: 1, 0, or -1 if it is not known. */
static const Form *truth(const Node *node, int known) {
    return known < 0 ? form_of_node(node, (Range){0, 1}) : form_constant(known);
}

static const Form *zero_test(const Node *node, const Form *form, bool if_zero) {
    Range range = form_range(form);

    if (range.least == 0 && range.most == 0)
        return truth(node, if_zero);
    if (range.least > 0 || range.most < 0)
        return truth(node, !if_zero);
    interior_settle(form_shift(-range.least < range.most ? form : form_scale(form, -1), -1));
    return truth(node, -1);
}

static const Form *product(const Node *node, const Node *left, const Node *right) {
    if (!left->form->terms.count)
        return form_scale(right->form, left->form->constant);
    if (!right->form->terms.count)
        return form_scale(left->form, right->form->constant);
    const Form *a = exact_value(left), *b = exact_value(right);
    Range x = form_range(a), y = form_range(b);
    if (!range_fits(range_join(x, y), type_long))
        return NULL;
    Wide p = x.least * y.least, q = x.least * y.most, r = x.most * y.least, s = x.most * y.most;
    Range range = range_join((Range){MIN(p, q), MAX(p, q)}, (Range){MIN(r, s), MAX(r, s)});
    return range_fits(range, node->type) ? form_of_operation("*", node->type, FORMS(a, b), range)
                                         : NULL;
}

/* `rounds_down`, as a shift or a mask does, or else towards zero. */
static const Form *division(const Node *node, const Form *dividend, Wide divisor, bool wants_rest,
                            bool rounds_down) {
    const Form *quotient = form_divide_exactly(dividend, divisor), *rest = form_constant(0);
    Range range = form_range(dividend);

    if (quotient || ((rounds_down || sign_known(dividend) == 1) &&
                     form_divide(dividend, divisor, &quotient, &rest)))
        return wants_rest ? rest : quotient;
    if (wants_rest)
        return form_of_node(
            node, (Range){rounds_down || range.least >= 0 ? 0 : 1 - divisor, divisor - 1});
    return form_of_node(
        node, (Range){divide_down(range.least, divisor), -divide_down(-range.most, divisor)});
}

static const Form *binary_form(const Node *node) {
    const Node *left = KID(node, 0), *right = KID(node, 1);
    const char *sign = node->text;
    Wide result;

    if (is_among(sign, "+ -"))
        return form_add(left->form, *sign == '+' ? 1 : -1, right->form);
    if (equal(sign, "*"))
        return product(node, left, right);
    if (is_among(sign, "== !="))
        return zero_test(node, kids_difference(node), *sign == '=');
    if (is_among(sign, "< <= > >="))
        return truth(node, sign_known(test_margin(node)));
    if (is_among(sign, "&& || ,"))
        return *sign == ',' ? right->form : truth(node, -1);

    const Form *a = exact_value(left), *b = exact_value(right);
    Range x = form_range(a), y = form_range(b);
    if (!a->terms.count && !b->terms.count)
        return operator_apply(sign, node->type, a->constant, b->constant, &result)
                   ? form_constant(result)
                   : NULL;
    Wide power = (Wide)1 << ((unsigned)b->constant & (8 * node->type->bytes - 1));
    if (!b->terms.count && is_among(sign, "<< >>"))
        return *sign == '<' ? form_scale(left->form, power) : division(node, a, power, false, true);
    if (!b->terms.count && b->constant > 0 && is_among(sign, "/ %"))
        return division(node, a, b->constant, *sign == '%', false);
    if (!b->terms.count && *sign == '&' && b->constant >= 0 && b->constant < INT64_MAX &&
        is_power_of_two(b->constant + 1))
        return division(node, a, b->constant + 1, true, true);
    if (*sign == '&' && (x.least >= 0 || y.least >= 0))
        return form_of_node(node, (Range){0, x.least < 0   ? y.most
                                             : y.least < 0 ? x.most
                                                           : MIN(x.most, y.most)});
    if (is_among(sign, "/ %") && x.least >= 0 && y.least > 0)
        return form_of_node(node, (Range){0, *sign == '/' ? x.most : y.most - 1});
    if (is_among(sign, "| ^") && x.least >= 0 && y.least >= 0 && x.most < INT64_MAX &&
        y.most < INT64_MAX)
        return form_of_node(node, (Range){0, power_of_two_above(MAX(x.most, y.most) + 1) - 1});
    return NULL;
}

static const Form *extreme(const char *name, const Type *type, const Form *a, const Form *b) {
    bool larger = equal(name, "max");
    Range x = form_range(a), y = form_range(b), gap = form_range(form_add(a, -1, b));

    if (gap.least >= 0 || gap.most <= 0)
        return (gap.least >= 0) == larger ? a : b;
    interior_settle(-gap.least < gap.most ? form_add(a, -1, b) : form_add(b, -1, a));
    return form_of_operation(name, type, FORMS(a, b),
                             larger ? (Range){MAX(x.least, y.least), MAX(x.most, y.most)}
                                    : (Range){MIN(x.least, y.least), MIN(x.most, y.most)});
}

static bool has_24_bits(const Node *node) {
    Range range = form_range(exact_value(node));
    return range.least >= -MOST_24_BITS && range.most <= MOST_24_BITS;
}

static const Form *call_form(const Node *node) {
    const Form *first = exact_value(KID(node, 0));

    if (node_is_builtin(node, "min max"))
        return extreme(node->text, node->type, first, exact_value(KID(node, 1)));
    if (node_is_builtin(node, "clamp") &&
        form_range(form_add(exact_value(KID(node, 2)), -1, exact_value(KID(node, 1)))).least >= 0)
        return extreme("min", node->type,
                       extreme("max", node->type, first, exact_value(KID(node, 1))),
                       exact_value(KID(node, 2)));
    if (node_is_builtin(node, "mul24 mad24") && has_24_bits(KID(node, 0)) &&
        has_24_bits(KID(node, 1))) {
        const Form *form = product(node, KID(node, 0), KID(node, 1));
        return form && node->kids.count == 3 ? form_add(form, 1, KID(node, 2)->form) : form;
    }
    if (node_is_builtin(node, "abs")) {
        Range range = form_range(first);
        int known = sign_known(first);
        return known < 0 ? form_of_node(node, (Range){0, MAX(-range.least, range.most)})
                         : form_scale(first, known ? 1 : -1);
    }
    bool converts = !node->function && starts_with(node->text, "convert_");
    return converts && range_fits(form_range(first), node->type) ? first : NULL;
}

static const Form *cast_form(const Node *node, bool in_address) {
    const Node *kid = KID(node, 0);

    if (type_is_bool(node->type))
        return zero_test(node, exact_value(kid), false);
    /* An index that overflowed an int would be outside its array. */
    if (node->type->bytes > kid->type->bytes)
        return in_address && kid->type->is_signed && kid->type->bytes == 4 &&
                       !form_within(kid->form, kid->type)
                   ? kid->form
                   : exact_value(kid);
    /* So an int's form may leave its range only by overflow. */
    if (!node->type->is_signed || node->type->bytes == 8)
        return kid->form;
    const Form *reduced = form_reduce(kid->form, node->type);
    return reduced ? form_within(reduced, node->type) : NULL;
}

static const Form *operation_form(const Node *node, bool in_address) {
    switch (node->kind) {
    case NODE_BINARY:
        return binary_form(node);
    case NODE_CALL:
        return call_form(node);
    case NODE_CAST:
        return cast_form(node, in_address);
    case NODE_UNARY:
        if (*node->text == '!')
            return zero_test(node, exact_value(KID(node, 0)), true);
        return form_shift(form_scale(KID(node, 0)->form, *node->text == '+' ? 1 : -1),
                          *node->text == '~' ? -1 : 0);
    default:
        return NULL;
    }
}

static bool is_written_number(const Node *node) {
    return node->kind == NODE_NUMBER ||
           (node->kind == NODE_CAST && node->implicit && KID(node, 0)->kind == NODE_NUMBER);
}

/* A counter's uses must go, for the counter to go. */
static bool gains_by_rewriting(const Node *node, const Form *value, bool spells_out) {
    const Atom *atom = form_as_atom(value);

    if (is_written_number(node) || (atom && atom->node == node))
        return false;
    if (node->kind == NODE_VARIABLE)
        return atom ? atom->variable && atom->variable != node->variable
                    : !value->terms.count || node->variable->assignments || spells_out;
    if (node->kind == NODE_CAST && node->implicit && value->terms.count)
        return false;
    if (!atom && !form_is_current(value))
        return false;
    return form_weight(value) < tree_size(node) || (node->kind == NODE_CALL && !atom);
}

Node *integer_simplify(Node *node, bool in_address, bool spells_out) {
    const Form *form = node->form;

    if (!form && has_forms(node) &&
        !(node->kind == NODE_CALL && (node->function || node->call != CALL_PURE)))
        form = operation_form(node, in_address);
    if (form)
        form = form_reduce(form, node->type);
    if (!form && tree_has_effects(node))
        return node;
    if (!form) {
        bool test = (node->kind == NODE_BINARY && operator_is_test(node->text)) ||
                    node_is(node, NODE_UNARY, "!");
        form = form_of_node(node, test ? (Range){0, 1} : type_range(node->type));
    }
    const Form *value = form_within(form, node->type);
    Range range = value ? form_range(value) : type_range(node->type);
    if (range.least == range.most) {
        value = form_constant(range.least);
        form = form_reduce(value, node->type);
    }
    Node *written = value && gains_by_rewriting(node, value, spells_out) ? form_write(value) : NULL;
    if (written &&
        (written->kind == NODE_NUMBER || written->type->bytes <= MAX(node->type->bytes, 4))) {
        Place place = node->place;
        node = node_cast(node->type, written);
        node->place = place;
        /* Its kids have no forms, so it must not be taken for a simplified test. */
        EACH (kid, node->kids)
            (*kid)->form = NULL;
    }
    node->form = form;
    return node;
}

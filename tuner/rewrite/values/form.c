#include "tuner/rewrite/values/form.h"

#include "tuner/rewrite/values/interior.h"

/* These keep every range far inside a Wide. */
#define MAX_TERMS 16
#define MAX_FACTOR ((Wide)1 << 40)

/* A form that is not negative, or an operation that has an atom already. */
typedef struct {
    const Form *form;
    bool assumed;
} Knowledge;

static LIST(Knowledge) knowledge;
static unsigned atom_count;

size_t knowledge_mark(void) {
    return knowledge.count;
}

void knowledge_forget(size_t mark) {
    knowledge.count = mark;
}

void knowledge_reset(void) {
    knowledge.items = NULL;
    knowledge.count = 0;
}

void form_assume_not_negative(const Form *form) {
    if (form->terms.count)
        APPEND(knowledge, (Knowledge){form, true});
}

const Form *form_constant(Wide value) {
    return NEW(Form, .constant = value);
}

static const Form *form_of_atom(Atom *atom) {
    atom->order = ++atom_count;
    return NEW(Form, .terms = {NEW(Term, atom, 1), 1});
}

const Form *form_of_variable(Variable *variable, Range range, const Form *start) {
    return form_of_atom(NEW(Atom, type_plain(variable->type), range, .weight = 1,
                            .variable = variable, .start = start));
}

const Form *form_of_node(const Node *node, Range range) {
    return form_of_atom(
        NEW(Atom, type_plain(node->type), range, .weight = tree_size(node), .node = node));
}

static bool operands_equal(const Atom *a, const Atom *b) {
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        if (a->operands[i] != b->operands[i] &&
            (!a->operands[i] || !b->operands[i] || !form_equal(a->operands[i], b->operands[i])))
            return false;
    return true;
}

const Form *form_of_operation(const char *sign, const Type *type, const Form *const *operands,
                              Range range) {
    Atom *atom = NEW(Atom, type_plain(type), range, .weight = 1, .sign = sign);

    for (unsigned i = 0; i < MAX_OPERANDS && operands[i]; i++) {
        atom->operands[i] = operands[i];
        atom->weight += form_weight(operands[i]);
    }
    EACH (known, knowledge) {
        const Atom *other = known->form->terms.items[0].atom;
        if (!known->assumed && equal(other->sign, sign) && operands_equal(atom, other))
            return known->form;
    }
    const Form *form = form_of_atom(atom);
    APPEND(knowledge, (Knowledge){form, false});
    return form;
}

static const Form *terms_merge(const Form *a, Wide factor, const Form *b) {
    Form *sum = NEW(Form, .constant = a->constant + factor * b->constant);
    size_t i = 0, k = 0;

    while (i < a->terms.count || k < b->terms.count) {
        unsigned left = i < a->terms.count ? a->terms.items[i].atom->order : UINT32_MAX;
        unsigned right = k < b->terms.count ? b->terms.items[k].atom->order : UINT32_MAX;
        bool from_a = i < a->terms.count && left <= right;
        Term term = from_a ? a->terms.items[i++] : (Term){b->terms.items[k].atom, 0};
        if (k < b->terms.count && right <= left)
            term.factor += factor * b->terms.items[k++].factor;
        if (term.factor)
            APPEND(sum->terms, term);
    }
    return sum;
}

static bool is_operation(const Term *term, const char *sign) {
    return term->atom->sign && equal(term->atom->sign, sign);
}

const Form *form_add(const Form *a, Wide factor, const Form *b) {
    const Form *sum = terms_merge(a, factor, b);

    /* x / n * n + x % n is x. */
    EACH (rest, sum->terms) {
        const Form *divisor = is_operation(rest, "%") ? rest->atom->operands[1] : NULL;
        if (!divisor || divisor->terms.count || wide_size(rest->factor) > MAX_FACTOR)
            continue;
        EACH (whole, sum->terms) {
            if (!is_operation(whole, "/") || !operands_equal(whole->atom, rest->atom) ||
                whole->factor != rest->factor * divisor->constant)
                continue;
            sum = terms_merge(terms_merge(sum, -1, &(Form){.terms = {rest, 1}}), -1,
                              &(Form){.terms = {whole, 1}});
            return form_add(sum, rest->factor, rest->atom->operands[0]);
        }
    }
    return sum;
}

const Form *form_scale(const Form *form, Wide factor) {
    return terms_merge(&(Form){0}, factor, form);
}

const Form *form_shift(const Form *form, Wide addend) {
    return addend ? NEW(Form, form->terms, form->constant + addend) : form;
}

const Form *form_reduce(const Form *form, const Type *type) {
    const Type *with_sign = type_integer(type->bytes, true);
    Form *reduced = NEW(Form, .constant = type_wrap(with_sign, form->constant));

    EACH (term, form->terms) {
        Wide factor = type_wrap(with_sign, term->factor);
        if (wide_size(factor) > MAX_FACTOR)
            return NULL;
        if (factor)
            APPEND(reduced->terms, (Term){term->atom, factor});
    }
    return reduced->terms.count <= MAX_TERMS ? reduced : NULL;
}

const Form *form_within(const Form *form, const Type *type) {
    Range range = form_range(form);
    Wide shift = type_wrap(type, range.least) - range.least;

    return range.most + shift <= type_most(type) ? form_shift(form, shift) : NULL;
}

static bool terms_match(const Form *a, Wide sign, const Form *b) {
    for (size_t i = 0; i < a->terms.count && a->terms.count == b->terms.count; i++)
        if (a->terms.items[i].atom != b->terms.items[i].atom ||
            a->terms.items[i].factor != sign * b->terms.items[i].factor)
            return false;
    return a->terms.count == b->terms.count;
}

bool form_same_terms(const Form *a, const Form *b) {
    return terms_match(a, 1, b);
}

bool form_equal(const Form *a, const Form *b) {
    return a->constant == b->constant && form_same_terms(a, b);
}

static Range atom_range(const Atom *atom) {
    Range range = atom->range;

    EACH (known, knowledge) {
        const Term *term = known->form->terms.items;
        if (!known->assumed || known->form->terms.count != 1 || term->atom != atom)
            continue;
        Wide bound = divide_down(known->form->constant, wide_size(term->factor));
        if (term->factor > 0)
            range.least = MAX(range.least, -bound);
        else
            range.most = MIN(range.most, bound);
    }
    /* In code that cannot run. */
    return range.least <= range.most ? range : atom->range;
}

static Range term_range(const Term *term) {
    Range range = atom_range(term->atom);
    Wide a = range.least * term->factor, b = range.most * term->factor;

    return (Range){MIN(a, b), MAX(a, b)};
}

Range form_range(const Form *form) {
    Range sum = {form->constant, form->constant};

    EACH (term, form->terms) {
        Range range = term_range(term);
        sum = (Range){sum.least + range.least, sum.most + range.most};
    }
    Range range = sum;
    for (size_t i = 0; form->terms.count > 1 && i < knowledge.count; i++) {
        const Form *known = knowledge.items[i].form;
        if (terms_match(form, 1, known))
            range.least = MAX(range.least, form->constant - known->constant);
        else if (terms_match(form, -1, known))
            range.most = MIN(range.most, form->constant + known->constant);
    }
    return range.least <= range.most ? range : sum;
}

bool form_divide(const Form *form, Wide divisor, const Form **ret_quotient,
                 const Form **ret_remainder) {
    Form *whole = NEW(Form, .constant = 0), *part = NEW(Form, .constant = form->constant);

    EACH (term, form->terms) {
        if (term->factor / divisor)
            APPEND(whole->terms, (Term){term->atom, term->factor / divisor});
        if (term->factor % divisor)
            APPEND(part->terms, (Term){term->atom, term->factor % divisor});
    }
    Range range = form_range(part);
    whole->constant = divide_down(range.least, divisor);
    part->constant -= whole->constant * divisor;
    Wide most = range.most - whole->constant * divisor;
    *ret_quotient = whole;
    *ret_remainder = part;
    if (most < divisor)
        return true;
    if (most >= UINT32_MAX)
        return false;
    for (Wide multiple = divisor; most < 3 * divisor && multiple <= most; multiple += divisor)
        interior_settle(form_shift(part, -multiple));
    const Form *operands[] = {part, form_constant(divisor), NULL};
    const Type *type = type_integer(4, false);
    *ret_quotient =
        form_add(whole, 1, form_of_operation("/", type, operands, (Range){0, most / divisor}));
    *ret_remainder = form_of_operation("%", type, operands, (Range){0, divisor - 1});
    return true;
}

const Form *form_divide_exactly(const Form *form, Wide divisor) {
    Form *quotient = NEW(Form, .constant = form->constant / divisor);

    EACH (term, form->terms) {
        if (term->factor % divisor)
            return NULL;
        APPEND(quotient->terms, (Term){term->atom, term->factor / divisor});
    }
    return form->constant % divisor ? NULL : quotient;
}

const Atom *form_as_atom(const Form *form) {
    bool bare =
        form && form->terms.count == 1 && form->terms.items[0].factor == 1 && !form->constant;
    return bare ? form->terms.items[0].atom : NULL;
}

Wide form_factor(const Form *form, const Atom *atom) {
    EACH (term, form->terms)
        if (term->atom == atom)
            return term->factor;
    return 0;
}

unsigned form_weight(const Form *form) {
    unsigned weight = form->constant || !form->terms.count ? 2 : 0;

    EACH (term, form->terms)
        weight += term->atom->weight + (wide_size(term->factor) == 1 ? 1 : 3);
    return weight - 1;
}

bool form_is_current(const Form *form) {
    EACH (term, form->terms) {
        const Atom *atom = term->atom;
        if (atom->node || (atom->variable && form_as_atom(atom->variable->value) != atom))
            return false;
        for (unsigned i = 0; i < MAX_OPERANDS && atom->operands[i]; i++)
            if (!form_is_current(atom->operands[i]))
                return false;
    }
    return true;
}

static Node *atom_write(const Atom *atom) {
    if (atom->variable)
        return node_variable(atom->variable);
    if (atom->node)
        return node_cast(atom->type, tree_copy(atom->node));
    Node *node =
        NODE(operator_rank(atom->sign) ? NODE_BINARY : NODE_CALL, atom->type, atom->sign, NULL);
    for (unsigned i = 0; i < MAX_OPERANDS && atom->operands[i]; i++)
        APPEND(node->kids, node_cast(atom->type, form_write(atom->operands[i])));
    return node;
}

static int by_factor(const void *a, const void *b) {
    const Term *left = a, *right = b;
    Wide difference = wide_size(right->factor) - wide_size(left->factor);

    return difference ? (difference > 0 ? 1 : -1) : left->atom->order < right->atom->order ? -1 : 1;
}

Node *form_write(const Form *form) {
    Wide reach = wide_size(form->constant);
    LIST(Term) terms = {0};
    Node *sum = NULL;

    EACH (term, form->terms) {
        Range range = term_range(term);
        reach += MAX(MAX(wide_size(range.least), wide_size(range.most)), wide_size(term->factor));
        APPEND(terms, *term);
    }
    const Atom *bare = form_as_atom(form);
    if (bare && (reach > INT32_MAX || bare->type->bytes == 4))
        return atom_write(bare);
    const Type *type = type_integer(reach <= INT32_MAX ? 4 : 8, reach <= INT64_MAX);
    if (!terms.count)
        return node_number(type, type_wrap(type, form->constant));
    qsort(terms.items, terms.count, sizeof(Term), by_factor);
    EACH (term, terms) {
        Node *node = node_cast(type, atom_write(term->atom));
        if (wide_size(term->factor) != 1)
            node = node_binary(node, "*", node_number(type, wide_size(term->factor)));
        if (sum)
            sum = node_binary(sum, term->factor < 0 ? "-" : "+", node);
        else
            sum = term->factor < 0 ? NODE(NODE_UNARY, type, "-", node) : node;
    }
    return node_offset(sum, form->constant);
}

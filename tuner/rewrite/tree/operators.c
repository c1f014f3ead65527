#include "tuner/rewrite/tree/tree.h"

int operator_rank(const char *sign) {
    static const char *const ranks[] = {"||",    "&&",        "|",     "^",   "&",
                                        "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};

    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (is_among(sign, ranks[i]))
            return (int)i + 3;
    return 0;
}

bool operator_is_test(const char *sign) {
    return is_among(sign, "< > <= >= == != && ||");
}

static bool test_apply(const char *sign, Wide a, Wide b) {
    if (is_among(sign, "&& ||"))
        return *sign == '&' ? a && b : a || b;
    return is_among(sign, a < b ? "< <= !=" : a > b ? "> >= !=" : "<= >= ==");
}

bool operator_apply(const char *sign, const Type *type, Wide a, Wide b, Wide *ret) {
    unsigned shift = (unsigned)b & (8 * type->bytes - 1);
    Wide result;

    if (operator_is_test(sign)) {
        *ret = test_apply(sign, a, b);
        return true;
    }
    switch (*sign) {
    case '+':
        result = a + b;
        break;
    case '-':
        result = a - b;
        break;
    case '*':
        result = (uint64_t)a * (uint64_t)b;
        break;
    case '&':
        result = a & b;
        break;
    case '|':
        result = a | b;
        break;
    case '^':
        result = a ^ b;
        break;
    case '<':
        result = (uint64_t)a << shift;
        break;
    case '>':
        result = a >> shift;
        break;
    default:
        if (b == 0 || a / b > type_most(type))
            return false;
        result = *sign == '/' ? a / b : a % b;
    }
    *ret = type_wrap(type, result);
    return true;
}

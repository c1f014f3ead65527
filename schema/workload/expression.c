#include "schema/workload/expression.h"

#include <math.h>
#include <stdio.h>

#define MAX_NESTING 64

typedef struct {
    TokenRange rest;
    NameFunction *name_value;
    void *userdata;
    unsigned nesting;
    bool failed;
} Parser;

/* The binary operators, loosest first. */
static const char *const precedence[] = {"||",    "&&",        "|",     "^",   "&",
                                         "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};

static Value parse_conditional(Parser *parser);

Value value_of_integer(int64_t integer) {
    return (Value){.known = true, .integer = integer, .factor = fabs((double)integer)};
}

Value value_as_integer(Value value) {
    value.real = false;
    value.arrays = 0;
    return value;
}

Value value_either(Value a, Value b) {
    Value larger = a.degree > b.degree || (a.degree == b.degree && a.factor > b.factor) ? a : b;

    return (Value){.factor = larger.factor,
                   .degree = larger.degree,
                   .real = a.real || b.real,
                   .arrays = a.arrays | b.arrays};
}

static bool accept_sign(Parser *parser, const char *sign) {
    bool found = range_starts(parser->rest, sign);

    if (found)
        parser->rest.at++;
    return found;
}

static Value number_value(const Token *token) {
    char text[64], *end;

    snprintf(text, sizeof text, "%.*s", (int)token->length, token->text);
    unsigned long long integer = strtoull(text, &end, 0);
    if (!end[strspn(end, "uUlL")] && integer <= INT64_MAX)
        return value_of_integer((int64_t)integer);
    /* strtod() would follow the application's locale. */
    double size = (double)integer, unit = 1;
    if (*end == '.')
        for (end++; *end >= '0' && *end <= '9'; end++)
            size += (*end - '0') * (unit /= 10);
    if (*end == 'e' || *end == 'E')
        size *= pow(10, (double)strtol(end + 1, NULL, 10));
    return (Value){.factor = size, .real = integer <= INT64_MAX};
}

static Value integers_combine(const Token *sign, int64_t a, int64_t b) {
    bool divides = b != 0 && (b != -1 || a != INT64_MIN), shifts = b >= 0 && b < 64;
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const struct {
        const char *sign;
        bool valid;
        uint64_t result;
    } results[] = {
        {"|", true, x | y},
        {"^", true, x ^ y},
        {"&", true, x & y},
        {"==", true, a == b},
        {"!=", true, a != b},
        {"<", true, a < b},
        {">", true, a > b},
        {"<=", true, a <= b},
        {">=", true, a >= b},
        {"+", true, x + y},
        {"-", true, x - y},
        {"*", true, x * y},
        {"<<", shifts, shifts ? x << b : 0},
        {">>", shifts, shifts ? a >> b : 0},
        {"/", divides, divides ? a / b : 0},
        {"%", divides, divides ? a % b : 0},
    };

    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (results[i].valid && token_is(sign, results[i].sign))
            return value_of_integer((int64_t)results[i].result);
    return VALUE_UNKNOWN;
}

static Value values_combine(const Token *sign, Value a, Value b) {
    Value result = value_either(a, b);

    if (token_among(sign, "|| &&")) {
        bool decisive = token_is(sign, "||");

        if ((a.known && !!a.integer == decisive) || (b.known && !!b.integer == decisive))
            return value_of_integer(decisive);
        return a.known && b.known ? value_of_integer(!decisive) : (Value){.factor = 1};
    }
    if (a.known && b.known)
        return integers_combine(sign, a.integer, b.integer);
    if (token_among(sign, "== != < > <= >="))
        return (Value){.factor = 1};
    if (token_among(sign, "+ -") && b.known && b.integer == 0)
        return a;
    if (token_is(sign, "+") && a.degree == b.degree) {
        result.factor = a.factor + b.factor;
    } else if (token_is(sign, "*")) {
        result.factor = a.factor * b.factor;
        result.degree = a.degree + b.degree;
    } else if (token_is(sign, "/")) {
        result.factor = b.degree == 0 && b.factor > 0 ? a.factor / b.factor : a.factor;
        result.degree = a.degree;
    } else if (token_among(sign, "<< >>") && b.known) {
        result.factor = a.factor * exp2(token_is(sign, "<<") ? b.factor : -b.factor);
        result.degree = a.degree;
    } else if (token_among(sign, "& %") && b.degree == 0) {
        result = (Value){.factor = b.factor};
    }
    return result;
}

static Value parse_name(Parser *parser, const Token *name) {
    TokenRange arguments[MAX_CALL_ARGUMENTS];
    size_t n = range_split_list(parser->rest, arguments, COUNT_OF(arguments), &parser->rest.at);

    return parser->name_value(parser->userdata, name, arguments, MIN(n, COUNT_OF(arguments)));
}

/* Indexes and members, of which only the type is kept. */
static Value parse_suffixes(Parser *parser, Value value) {
    for (;; value = value_either(value, VALUE_UNKNOWN)) {
        if (accept_sign(parser, "["))
            parser->rest.at = range_find(parser->rest, "");
        else if (!accept_sign(parser, ".") && !accept_sign(parser, "->"))
            return value;
        if (parser->rest.at < parser->rest.end)
            parser->rest.at++;
    }
}

static Value parse_operand(Parser *parser);

static Value parse_parentheses(Parser *parser) {
    const Token *first = parser->rest.at;
    bool cast = first < parser->rest.end &&
                token_among(first, REAL_TYPES " " INTEGER_TYPES " lt_value lt_wide");
    Value value = VALUE_UNKNOWN;

    if (cast)
        parser->rest.at = range_find(parser->rest, "");
    else
        value = parse_conditional(parser);
    parser->failed |= !accept_sign(parser, ")");
    if (!cast)
        return parse_suffixes(parser, value);
    value = parse_operand(parser);
    return token_among(first, REAL_TYPES) ? value_either(value, (Value){.real = true})
                                          : value_as_integer(value);
}

static Value parse_operand(Parser *parser) {
    const Token *token = parser->rest.at;
    Value value = VALUE_UNKNOWN;

    parser->failed |= token == parser->rest.end || parser->nesting >= MAX_NESTING;
    if (parser->failed)
        return value;
    parser->rest.at++;
    parser->nesting++;
    if (token_is(token, "(")) {
        value = parse_parentheses(parser);
    } else if (token_among(token, "! - + ~")) {
        value = parse_operand(parser);
        if (token_is(token, "!"))
            value = value.known ? value_of_integer(!value.integer) : (Value){.factor = 1};
        else if (!token_is(token, "+"))
            value =
                value.known
                    ? value_of_integer((int64_t)(~(uint64_t)value.integer + token_is(token, "-")))
                    : value_either(value, value);
    } else if (token->kind == TOKEN_NUMBER) {
        value = number_value(token);
    } else if (token->kind == TOKEN_WORD) {
        value = parse_suffixes(parser, parse_name(parser, token));
    } else {
        parser->failed |= token->kind == TOKEN_SIGN;
    }
    parser->nesting--;
    return token->doubtful ? value_either(value, value) : value;
}

static Value parse_binary(Parser *parser, size_t level) {
    if (level == COUNT_OF(precedence))
        return parse_operand(parser);

    Value value = parse_binary(parser, level + 1);
    while (!parser->failed && parser->rest.at < parser->rest.end &&
           token_among(parser->rest.at, precedence[level])) {
        const Token *sign = parser->rest.at++;

        value = values_combine(sign, value, parse_binary(parser, level + 1));
    }
    return value;
}

static Value parse_conditional(Parser *parser) {
    Value condition = parse_binary(parser, 0);

    if (parser->failed || !accept_sign(parser, "?"))
        return condition;
    parser->nesting++;
    Value yes = parse_conditional(parser);
    parser->failed |= !accept_sign(parser, ":");
    Value no = parse_conditional(parser);
    parser->nesting--;
    return !condition.known ? value_either(yes, no) : condition.integer ? yes : no;
}

Value expression_evaluate(TokenRange range, NameFunction *name_value, void *userdata) {
    Parser parser = {range, name_value, userdata, 0, false};
    Value value = parse_conditional(&parser);

    return parser.failed || parser.rest.at != range.end ? VALUE_UNKNOWN : value;
}

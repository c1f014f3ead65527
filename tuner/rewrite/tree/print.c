/* From the tree back to OpenCL C. */
#include "tuner/rewrite/tree/kernel.h"

#include <stdio.h>

#define LINE_WIDTH 100
#define INDENT 4

enum { RANK_COMMA = 0, RANK_ASSIGN = 1, RANK_CHOICE = 2, RANK_PREFIX = 13, RANK_POSTFIX = 14 };

/* Where a long line may be broken. */
#define GAP "\x1f"

typedef struct {
    const Kernel *kernel;
    Text out;
    unsigned depth;
    Variables visible;
    json_t *names; /* of those, and of all labels */
} Printer;

static const char *expression(Printer *p, const Node *node, int least);
static void statements(Printer *p, const Node *block);

static void name_choose(const Printer *p, Variable *variable) {
    char name[256];

    snprintf(name, sizeof name, "%.200s", variable->name);
    for (unsigned n = 2; json_object_get(p->names, name) || json_object_get(p->kernel->taken, name);
         n++)
        snprintf(name, sizeof name, "%.200s_%u", variable->name, n);
    json_object_set_new_nocheck(p->names, name, json_true());
    variable->printed = format("%s", name);
}

static const char *number(const Node *node) {
    const Type *type = node->type;
    Wide size = node->value < 0 ? -node->value : node->value;

    if (type->bytes < 4)
        return format("(%s)%d", type->name, (int)node->value);
    if (type->is_signed && node->value == type_least(type))
        return type->bytes == 4 ? "INT_MIN" : "LONG_MIN";
    return format("%s%llu%s%s", node->value < 0 ? "-" : "", LLU(size), type->is_signed ? "" : "U",
                  type->bytes == 8 ? "L" : "");
}

static const char *list(Printer *p, const Node *node) {
    Text text = {0};

    EACH (kid, node->kids)
        text_printf(&text, "%s%s", text.size ? "," GAP : "", expression(p, *kid, RANK_ASSIGN));
    return text_keep(&text);
}

static int rank_of(const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
        return !node->text && (node->value < 0 || node->type->bytes < 4) ? RANK_PREFIX
                                                                         : RANK_POSTFIX;
    case NODE_BINARY:
        return operator_rank(node->text);
    case NODE_ASSIGN:
        return RANK_ASSIGN;
    case NODE_CHOICE:
        return RANK_CHOICE;
    case NODE_CAST:
        return node->implicit ? rank_of(KID(node, 0)) : RANK_PREFIX;
    case NODE_STEP:
        return node->postfix ? RANK_POSTFIX : RANK_PREFIX;
    case NODE_UNARY:
    case NODE_ADDRESS:
    case NODE_TARGET:
    case NODE_VECTOR:
    case NODE_LITERAL:
        return RANK_PREFIX;
    default:
        return RANK_POSTFIX;
    }
}

static const char *binary(Printer *p, const Node *node) {
    int rank = rank_of(node), left = rank, right = rank + 1;

    /* Parentheses that readers and compilers' warnings ask for. */
    if (is_among(node->text, "& | ^ << >> ||")) {
        right = equal(node->text, "||") ? operator_rank("|") : RANK_PREFIX;
        left = rank_of(KID(node, 0)) == rank ? rank : right;
    }
    return format("%s%s%s" GAP "%s", expression(p, KID(node, 0), left), rank ? " " : "", node->text,
                  expression(p, KID(node, 1), right));
}

static const char *prefixed(Printer *p, const char *prefix, const Node *operand) {
    const char *text = expression(p, operand, RANK_PREFIX);

    /* Not --x for -(-x), and a cast of a vector literal is ambiguous. */
    if ((*text == *prefix && strchr("+-&", *text)) || operand->kind == NODE_VECTOR)
        return format("%s(%s)", prefix, text);
    return format("%s%s", prefix, text);
}

static const char *call(Printer *p, const Node *node) {
    if (!node->function && json_object_get(p->kernel->taken, node->text))
        refuse("the program has its own `%s`", node->text);
    return format("%s(%s)", node->text, list(p, node));
}

static const char *bare_expression(Printer *p, const Node *node) {
    const Node *first = node->kids.count ? KID(node, 0) : node;

    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_TEXT:
        return node->text ? node->text : number(node);
    case NODE_VARIABLE:
        if (!node->variable->is_global && !node->variable->printed)
            refuse("`%s` is used outside its scope", node->variable->name);
        return node->variable->is_global ? node->variable->name : node->variable->printed;
    case NODE_UNARY:
        return prefixed(p, node->text, first);
    case NODE_BINARY:
        return binary(p, node);
    case NODE_ASSIGN:
        return format("%s %s" GAP "%s", expression(p, first, RANK_PREFIX), node->text,
                      expression(p, KID(node, 1), RANK_ASSIGN));
    case NODE_STEP:
        return node->postfix ? format("%s%s", expression(p, first, RANK_POSTFIX), node->text)
                             : prefixed(p, node->text, first);
    case NODE_CHOICE:
        return format("%s ?" GAP "%s :" GAP "%s", expression(p, first, RANK_CHOICE + 1),
                      expression(p, KID(node, 1), RANK_CHOICE + 1),
                      expression(p, KID(node, 2), RANK_CHOICE));
    case NODE_CAST:
        if (node->implicit)
            return bare_expression(p, first);
        if (node->type->kind == TYPE_VECTOR)
            return format("(%s)(%s)", node->type->name, expression(p, first, RANK_ASSIGN));
        return prefixed(p, format("(%s)", type_declare(type_plain(node->type), "")), first);
    case NODE_CALL:
        return call(p, node);
    case NODE_ADDRESS:
        return prefixed(p, "&", first);
    case NODE_TARGET:
        return prefixed(p, "*", first);
    case NODE_INDEX:
        return format("%s[%s]", expression(p, first, RANK_POSTFIX),
                      expression(p, KID(node, 1), RANK_COMMA));
    case NODE_MEMBER:
    case NODE_SWIZZLE:
        if (first->kind == NODE_TARGET && node->kind == NODE_MEMBER)
            return format("%s->%s", expression(p, KID(first, 0), RANK_POSTFIX), node->text);
        return format("%s.%s", expression(p, first, RANK_POSTFIX), node->text);
    case NODE_VECTOR:
        return format("(%s)(%s)", node->type->name, list(p, node));
    case NODE_LIST:
        return format("{%s}", list(p, node));
    case NODE_LITERAL:
        return format("(%s)%s", type_declare(type_plain(node->type), ""),
                      bare_expression(p, first));
    case NODE_LABELLED:
        return format("%s %s", node->text, expression(p, first, RANK_ASSIGN));
    default:
        refuse("the code at %s cannot be printed", place_text(node->place));
    }
}

static const char *expression(Printer *p, const Node *node, int least) {
    const char *text = bare_expression(p, node);
    return rank_of(node) < least ? format("(%s)", text) : text;
}

/* Breaks at the last gap that fits. */
static void line(Printer *p, const char *text) {
    int column = (int)p->depth * INDENT;

    text_printf(&p->out, "%*s", column, "");
    for (bool first = true; *text; first = false) {
        int length = (int)strcspn(text, GAP);
        if (!first && column + 1 + length > LINE_WIDTH) {
            column = (int)(p->depth + 2) * INDENT;
            text_printf(&p->out, "\n%*s", column++, "");
        } else if (!first) {
            text_printf(&p->out, " ");
            column++;
        }
        text_printf(&p->out, "%.*s", length, text);
        column += length;
        text += length + (text[length] != 0);
    }
    text_printf(&p->out, "\n");
}

static const char *variable_declare(Printer *p, Variable *variable) {
    name_choose(p, variable);
    APPEND(p->visible, variable);
    return format("%s%s", type_declare(variable->type, variable->printed),
                  variable->attributes ? variable->attributes : "");
}

static const char *declaration(Printer *p, const Node *node) {
    const char *text = variable_declare(p, node->variable);

    if (!node->kids.count)
        return text;
    return format("%s =" GAP "%s", text, expression(p, KID(node, 0), RANK_ASSIGN));
}

static void scope_end(Printer *p, size_t visible) {
    while (p->visible.count > visible) {
        Variable *variable = p->visible.items[--p->visible.count];
        json_object_del(p->names, TAKE(variable->printed));
    }
}

static void nested(Printer *p, const Node *block) {
    size_t visible = p->visible.count;

    p->depth++;
    statements(p, block);
    p->depth--;
    scope_end(p, visible);
}

static void branches(Printer *p, const Node *node, const char *before) {
    const Node *otherwise = KID(node, 2);

    line(p, format("%sif (%s) {", before, expression(p, KID(node, 0), RANK_COMMA)));
    nested(p, KID(node, 1));
    if (otherwise->kids.count == 1 && KID(otherwise, 0)->kind == NODE_IF) {
        branches(p, KID(otherwise, 0), "} else ");
        return;
    }
    if (otherwise->kids.count) {
        line(p, "} else {");
        nested(p, otherwise);
    }
    line(p, "}");
}

static void loop(Printer *p, const Node *node, const Node *start) {
    size_t visible = p->visible.count;
    const char *first = start ? declaration(p, start) : "";
    const char *condition = expression(p, KID(node, 0), RANK_COMMA);

    if (node->text)
        line(p, starts_with(node->text, "LT_") ? node->text : format("#pragma %s", node->text));
    if (start || KID(node, 2)->kids.count)
        line(p, format("for (%s;" GAP "%s;" GAP "%s) {", first, condition, list(p, KID(node, 2))));
    else
        line(p, format("while (%s) {", condition));
    nested(p, KID(node, 1));
    line(p, "}");
    scope_end(p, visible);
}

static void labelled(Printer *p, const Node *block) {
    if (block->variable)
        name_choose(p, block->variable);
    line(p, "{");
    nested(p, block);
    line(p, "}");
    if (block->variable)
        line(p, format("%s:;", block->variable->printed));
}

static void statement(Printer *p, const Node *node) {
    switch (node->kind) {
    case NODE_BLOCK:
        labelled(p, node);
        break;
    case NODE_DECLARE:
        line(p, format("%s;", declaration(p, node)));
        break;
    case NODE_IF:
        branches(p, node, "");
        break;
    case NODE_LOOP:
        loop(p, node, NULL);
        break;
    case NODE_DO:
        line(p, "do {");
        nested(p, KID(node, 1));
        line(p, format("} while (%s);", expression(p, KID(node, 0), RANK_COMMA)));
        break;
    case NODE_SWITCH:
        line(p, format("switch (%s) {", expression(p, KID(node, 0), RANK_COMMA)));
        nested(p, KID(node, 1));
        line(p, "}");
        break;
    case NODE_CASE:
        line(p, node->kids.count ? format("case %s:;", expression(p, KID(node, 0), RANK_CHOICE))
                                 : "default:;");
        break;
    case NODE_BREAK:
        line(p, "break;");
        break;
    case NODE_LEAVE:
        line(p, node->variable == p->kernel->body->variable
                    ? "return;"
                    : format("goto %s;", node->variable->printed));
        break;
    default:
        line(p, format("%s;", expression(p, node, RANK_COMMA)));
    }
}

/* Whether statement i declares a counter that only the loop after it uses. */
static bool starts_loop(const Node *block, size_t i) {
    const Node *node = KID(block, i);

    if (node->kind != NODE_DECLARE || !node->kids.count || i + 1 == block->kids.count ||
        KID(block, i + 1)->kind != NODE_LOOP ||
        !tree_find_use(KID(KID(block, i + 1), 2), node->variable) || node->variable->addressed)
        return false;
    for (size_t later = i + 2; later < block->kids.count; later++)
        if (tree_find_use(KID(block, later), node->variable))
            return false;
    return true;
}

static void statements(Printer *p, const Node *block) {
    for (size_t i = 0; i < block->kids.count; i++) {
        if (starts_loop(block, i)) {
            loop(p, KID(block, i + 1), KID(block, i));
            i++;
        } else {
            statement(p, KID(block, i));
        }
    }
}

/* A variable must not hide what is called. */
static Node *call_name_take(Node *node, void *names) {
    if (node->kind == NODE_CALL)
        json_object_set_new_nocheck(names, node->text, json_true());
    return node;
}

const char *kernel_print(const Kernel *kernel) {
    static json_t *names;
    names = names ? names : json_object();
    json_object_clear(names);
    Printer p = {.kernel = kernel, .names = names};
    Text parameters = {0};

    tree_survey(kernel->body);
    tree_map(kernel->body, call_name_take, names);
    EACH (parameter, kernel->parameters)
        text_printf(&parameters, "%s%s", parameters.size ? "," GAP : "",
                    variable_declare(&p, *parameter));
    line(&p, format("__kernel %svoid %s(%s) {", kernel->attributes, kernel->name,
                    text_keep(&parameters)));
    p.depth++;
    EACH (shared, kernel->shared->kids)
        if (tree_find_use(kernel->body, (*shared)->variable) ||
            tree_find_use(kernel->shared, (*shared)->variable))
            statement(&p, *shared);
    statements(&p, kernel->body);
    p.depth--;
    line(&p, "}");
    scope_end(&p, 0);
    return text_keep(&p.out);
}

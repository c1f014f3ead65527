#include "tuner/rewrite/parse/standard.h"
#include "tuner/rewrite/parse/unit.h"

#define MAX_DEPTH 1500

/* A cursor, with what every kind of expression needs. */
typedef struct {
    Unit *unit;
    CXCursor cursor;
    Cursors kids; /* the expressions among them */
    size_t first, last;
    const Type *type;
} Source;

static const char *token_text(const Source *s, size_t index) {
    return s->unit->tokens.items[index].text;
}

static CXCursor kid_cursor(const Source *s, size_t index) {
    if (!s->kids.items || index >= s->kids.count)
        unit_refuse(s->unit, s->cursor, "the expression");
    return s->kids.items[index];
}

static Node *kid(const Source *s, size_t index) {
    return import_expression(s->unit, kid_cursor(s, index));
}

static Node *with_kids(const Source *s, NodeKind kind, const char *text, size_t from) {
    Node *node = NODE(kind, s->type, text, NULL);

    for (size_t i = from; i < s->kids.count; i++)
        APPEND(node->kids, kid(s, i));
    return node;
}

static Node *import_number(const Source *s, const char *spelling) {
    CXEvalResult result = clang_Cursor_Evaluate(s->cursor);
    bool known = result && clang_EvalResult_getKind(result) == CXEval_Int;
    Wide value = known ? clang_EvalResult_getAsUnsigned(result) : 0;

    if (result)
        clang_EvalResult_dispose(result);
    if (!known || s->type->kind != TYPE_INTEGER)
        unit_refuse(s->unit, s->cursor, "the constant");
    Node *node = node_number(s->type, type_wrap(s->type, value));
    node->text = spelling;
    return node;
}

static Node *import_standard(const Source *s) {
    const char *name = token_text(s, s->first);

    if (s->type->kind != TYPE_INTEGER || starts_with(name, "FP_"))
        return node_text(s->type, name);
    Node *node = import_number(s, name);
    if (starts_with(name, "CLK_"))
        node->kind = NODE_TEXT;
    return node;
}

static Node *import_reference(const Source *s) {
    CXCursor target = clang_getCursorReferenced(s->cursor);

    if (target.kind == CXCursor_EnumConstantDecl && !unit_declares(s->unit, target))
        return node_text(s->type, cursor_name(target));
    if (target.kind == CXCursor_EnumConstantDecl)
        return import_number(s, NULL);
    if (target.kind != CXCursor_VarDecl && target.kind != CXCursor_ParmDecl)
        unit_refuse(s->unit, s->cursor, format("the use of `%s`", cursor_name(target)));
    return node_variable(import_variable(s->unit, target));
}

static Node *target_of(Node *pointer) {
    return NODE(NODE_TARGET, pointer->type->element, NULL, pointer);
}

/* Also inside members that have no name. */
static bool field_find(const Type *type, const char *name, Wide *ret_offset) {
    EACH (field, type->record->fields) {
        *ret_offset += field->offset;
        if (*field->name ? equal(field->name, name)
                         : field->type->record && field_find(field->type, name, ret_offset))
            return true;
        *ret_offset -= field->offset;
    }
    return false;
}

static Node *import_member(const Source *s) {
    Node *base = kid(s, 0);
    const char *name = cursor_name(s->cursor);

    if (base->type->kind == TYPE_POINTER)
        base = target_of(base);
    if (!*name || strchr(name, '('))
        return base;
    Node *node = NODE(NODE_MEMBER, s->type, name, base);
    if (!base->type->record || !field_find(base->type, name, &node->value))
        unit_refuse(s->unit, s->cursor, "the member");
    return node;
}

static Node *import_unary(const Source *s) {
    Node *operand = kid(s, 0);
    bool postfix = unit_first_token(s->unit, kid_cursor(s, 0)) == s->first;
    const char *sign = token_text(s, postfix ? s->last : s->first);

    if (equal(sign, "*"))
        return target_of(operand);
    if (equal(sign, "&"))
        return NODE(NODE_ADDRESS, s->type, NULL, operand);
    if (!is_among(sign, "++ -- + - ! ~"))
        unit_refuse(s->unit, s->cursor, format("`%s`", sign));
    Node *node = NODE(sign[1] ? NODE_STEP : NODE_UNARY, s->type, sign, operand);
    node->postfix = postfix;
    return node;
}

static Node *import_binary(const Source *s) {
    size_t at = unit_last_token(s->unit, kid_cursor(s, 0)) + 1;

    /* libclang ends (int4)(a) before its last parenthesis. */
    while (at < s->last && equal(token_text(s, at), ")"))
        at++;
    const char *sign = token_text(s, at);
    bool assigns = !operator_rank(sign) && !equal(sign, ",");

    if (assigns && sign[strlen(sign) - 1] != '=')
        unit_refuse(s->unit, s->cursor, "the operator");
    return with_kids(s, assigns ? NODE_ASSIGN : NODE_BINARY, sign, 0);
}

static Node *import_index(const Source *s) {
    Node *base = kid(s, 0), *index = kid(s, 1);

    if (index->type->kind == TYPE_POINTER)
        return NODE(NODE_INDEX, index->type->element, NULL, index, base);
    return NODE(NODE_INDEX, base->type->kind == TYPE_POINTER ? base->type->element : s->type, NULL,
                base, index);
}

/* Clang puts a program-scope sampler's value in place of its name, and NVIDIA's compiler does not
 * take the two to mean the same. */
static Node *sampler_name_restore(const Source *s, CXCursor cursor, Node *sampler) {
    size_t at = unit_first_token(s->unit, cursor);
    const Section *section = s->unit->section_of[at];

    if (section == s->unit->section_of[s->first])
        return sampler;
    while (at > section->start + 1 && !equal(token_text(s, at), "="))
        at--;
    return node_variable(NEW(Variable, .name = token_text(s, at - 1), .type = sampler->type,
                             .is_global = true, .initial = sampler));
}

static Node *import_call(const Source *s) {
    CXCursor target = clang_getCursorReferenced(s->cursor);
    CXCursor definition = clang_getCursorDefinition(target);
    Node *node = with_kids(s, NODE_CALL, cursor_name(target), 1);

    node->place = s->unit->tokens.items[s->first].place;
    for (size_t i = 0; i < node->kids.count; i++)
        if (KID(node, i)->type->kind == TYPE_SAMPLER)
            KID(node, i) = sampler_name_restore(s, kid_cursor(s, i + 1), KID(node, i));
    if (target.kind != CXCursor_FunctionDecl)
        unit_refuse(s->unit, s->cursor, "the call");
    if (!clang_Cursor_isNull(definition)) {
        node->function = import_function(s->unit, definition);
        return node;
    }
    /* The parser declares a builtin where it is first used, so its name is followed by a call. */
    size_t declared = unit_token_at(s->unit, clang_getCursorLocation(target));
    if (unit_declares(s->unit, target) &&
        !token_is(&s->unit->tokens.items[s->unit->section_of[declared]->end - 1], "}"))
        refuse("`%s`, called at %s, is not defined in the source", node->text,
               place_text(node->place));
    /* as_float() and its kin are declared with dots, which promote the argument. */
    if (starts_with(node->text, "as_") && node->kids.count == 1)
        KID(node, 0) = node_without_casts(KID(node, 0));
    node->call = builtin_kind(node);
    return node;
}

static Node *import_cast(const Source *s, bool implicit) {
    Node *operand = kid(s, s->kids.count - 1);

    if (implicit && type_equal(s->type, operand->type) && operand->type->kind != TYPE_ARRAY)
        return operand;
    Node *node = NODE(NODE_CAST, s->type, NULL, operand);
    node->implicit = implicit;
    return node;
}

/* libclang has no kinds for implicit casts, swizzles and designated initializers. */
static Node *import_unexposed(const Source *s) {
    if (!s->kids.count)
        unit_refuse(s->unit, s->cursor, "the expression");
    CXCursor operand = s->kids.items[s->kids.count - 1];
    size_t first = unit_first_token(s->unit, operand), last = unit_last_token(s->unit, operand);

    if (s->kids.count == 1 && first == s->first && last == s->last)
        return import_cast(s, true);
    if (s->kids.count == 1 && first == s->first && last + 2 == s->last) {
        Node *base = kid(s, 0);
        return NODE(NODE_SWIZZLE, s->type, token_text(s, s->last),
                    base->type->kind == TYPE_POINTER ? target_of(base) : base);
    }
    if (last != s->last || !is_among(token_text(s, s->first), ". ["))
        unit_refuse(s->unit, s->cursor, "the expression");
    return NODE(NODE_LABELLED, s->type,
                tokens_spell(s->unit->tokens.items + s->first, first - s->first),
                kid(s, s->kids.count - 1));
}

static Node *import_literal(const Source *s) {
    Node *list = kid(s, s->kids.count - 1);

    if (!equal(token_text(s, s->last), ")"))
        return NODE(NODE_LITERAL, s->type, NULL, list);
    list->kind = NODE_VECTOR;
    return list;
}

static Node *import_by_kind(const Source *s) {
    switch (s->cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_CharacterLiteral:
        return import_number(s, token_text(s, s->first));
    case CXCursor_CXXBoolLiteralExpr:
        return node_number(s->type, equal(token_text(s, s->first), "true"));
    case CXCursor_UnaryExpr:
        return import_number(s, NULL);
    case CXCursor_FloatingLiteral:
    case CXCursor_StringLiteral:
        return node_text(s->type,
                         tokens_spell(s->unit->tokens.items + s->first, s->last + 1 - s->first));
    case CXCursor_DeclRefExpr:
        return import_reference(s);
    case CXCursor_MemberRefExpr:
        return import_member(s);
    case CXCursor_ParenExpr:
        return kid(s, 0);
    case CXCursor_UnaryOperator:
        return import_unary(s);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return import_binary(s);
    case CXCursor_ConditionalOperator:
        return with_kids(s, NODE_CHOICE, NULL, 0);
    case CXCursor_ArraySubscriptExpr:
        return import_index(s);
    case CXCursor_CallExpr:
        return import_call(s);
    case CXCursor_CStyleCastExpr:
        return import_cast(s, false);
    case CXCursor_InitListExpr:
        return with_kids(s, NODE_LIST, NULL, 0);
    case CXCursor_CompoundLiteralExpr:
        return import_literal(s);
    case CXCursor_UnexposedExpr:
        return import_unexposed(s);
    default:
        unit_refuse(s->unit, s->cursor, "the expression");
    }
}

/* libclang gives a parameter that was declared as an array, and what is computed from it, the
 * array's type. */
static bool may_be_array(enum CXCursorKind kind) {
    return kind == CXCursor_MemberRefExpr || kind == CXCursor_StringLiteral ||
           kind == CXCursor_InitListExpr || kind == CXCursor_CompoundLiteralExpr;
}

Node *import_expression(Unit *unit, CXCursor cursor) {
    Source s = {unit, cursor, .first = unit_first_token(unit, cursor),
                .last = unit_last_token(unit, cursor)};
    Cursors kids = cursor_kids(cursor);

    if (++unit->depth > MAX_DEPTH)
        unit_refuse(unit, cursor, "the very deep expression");
    EACH (each, kids)
        if (clang_isExpression(each->kind))
            APPEND(s.kids, *each);
    CXType type = clang_getCursorType(cursor);
    s.type = type.kind == CXType_Invalid ? type_void : import_type(unit, type, cursor);
    if (s.type->kind == TYPE_ARRAY && !may_be_array(cursor.kind))
        s.type = type_pointer(s.type->element);

    bool standard = s.first == s.last && cursor.kind != CXCursor_UnexposedExpr &&
                    standard_macro(token_text(&s, s.first));
    Node *node = standard ? import_standard(&s) : import_by_kind(&s);
    node->place = unit->tokens.items[s.first].place;
    unit->depth--;
    return node;
}

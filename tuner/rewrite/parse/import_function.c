/* Declarations, statements and functions. */
#include "tuner/rewrite/parse/unit.h"

static void import_statement(Unit *unit, CXCursor cursor, Node *block);

static const char *attributes_of(Unit *unit, CXCursor declaration) {
    Cursors kids = clang_Cursor_hasAttrs(declaration) ? cursor_kids(declaration) : (Cursors){0};

    EACH (kid, kids) {
        if (kid->kind != CXCursor_AlignedAttr)
            continue;
        size_t first = unit_first_token(unit, *kid), last = unit_last_token(unit, *kid);
        return format(" __attribute__((%s))",
                      tokens_spell(unit->tokens.items + first, last + 1 - first));
    }
    return NULL;
}

static Node *initial_value(Unit *unit, CXCursor declaration) {
    CXCursor initial = clang_Cursor_getVarDeclInitializer(declaration);
    return clang_Cursor_isNull(initial) ? NULL : import_expression(unit, initial);
}

Variable *import_variable(Unit *unit, CXCursor declaration) {
    Variable *variable = unit_recall(unit, declaration);

    if (variable)
        return variable;
    const Type *type = import_type(unit, clang_getCursorType(declaration), declaration);
    if (declaration.kind == CXCursor_ParmDecl && type->kind == TYPE_ARRAY)
        type = type_pointer(type->element);
    const char *name = cursor_name(declaration);
    variable = variable_new(*name ? name : "unused", type);
    variable->attributes = attributes_of(unit, declaration);
    variable->is_global =
        clang_getCursorSemanticParent(declaration).kind == CXCursor_TranslationUnit;
    APPEND(unit->known, (Known){declaration, variable});
    /* A rewritten kernel is in a program of its own, which would have its own copy. */
    if (type_innermost(type)->space == SPACE_GLOBAL)
        refuse("`%s` keeps a value from one launch to the next", name);
    if (variable->is_global)
        variable->initial = initial_value(unit, declaration);
    return variable;
}

static void import_declaration(Unit *unit, CXCursor cursor, Node *block) {
    Variable *variable = import_variable(unit, cursor);
    Node *initial = initial_value(unit, cursor), *node = node_declare(variable, initial);
    const Type *element = type_innermost(variable->type);
    bool sampler = element->kind == TYPE_SAMPLER;

    node->place = unit->tokens.items[unit_first_token(unit, cursor)].place;
    if (sampler && (!initial || tree_find_kind(initial, NODE_VARIABLE)))
        unit_refuse(unit, cursor, "the sampler that is not a constant");
    if (sampler || element->space == SPACE_CONSTANT || element->is_const)
        variable->initial = initial ? tree_copy(initial) : NULL;
    block_add(sampler || element->space != SPACE_PRIVATE ? unit->shared : block, node);
}

static Node *import_block(Unit *unit, CXCursor cursor) {
    Node *block = BLOCK(NULL);

    import_statement(unit, cursor, block);
    return block;
}

static const char *unroll_pragma(const Unit *unit, CXCursor loop) {
    const Token *before = &unit->tokens.items[unit_first_token(unit, loop) - 1];
    bool unrolls = before->kind == TOKEN_PRAGMA &&
                   (starts_with(before->text, "unroll") || equal(before->text, "nounroll"));
    return unrolls ? before->text : NULL;
}

/* libclang leaves out the parts that are missing, so the semicolons tell which is which. */
static Node *import_for(Unit *unit, CXCursor cursor, Cursors kids, Node *block) {
    Node *condition = node_number(type_int, 1), *steps = BLOCK(NULL);
    size_t at = unit_first_token(unit, cursor);
    unsigned semicolons = 0;

    for (size_t i = 0; i + 1 < kids.count; i++) {
        for (size_t first = unit_first_token(unit, kids.items[i]); at < first; at++)
            semicolons += token_is(&unit->tokens.items[at], ";");
        if (semicolons == 1)
            condition = import_expression(unit, kids.items[i]);
        else
            import_statement(unit, kids.items[i], semicolons ? steps : block);
    }
    return NODE(NODE_LOOP, NULL, unroll_pragma(unit, cursor), condition,
                import_block(unit, kids.items[kids.count - 1]), steps);
}

static void expression_add(Node *block, Node *node) {
    if (node_is(node, NODE_BINARY, ",")) {
        expression_add(block, KID(node, 0));
        expression_add(block, KID(node, 1));
    } else if (node->kind == NODE_CAST && node->type->kind == TYPE_VOID) {
        expression_add(block, KID(node, 0));
    } else {
        block_add(block, node);
    }
}

static Node *import_return(Unit *unit, Cursors kids, Node *block) {
    Node *leave = NODE(NODE_LEAVE, NULL, NULL, NULL);
    Variable *returned = unit->function->returned;

    if (kids.count) {
        Node *value = import_expression(unit, kids.items[0]);
        expression_add(block, returned ? node_assign(node_variable(returned), value) : value);
    }
    leave->variable = unit->function->body->variable;
    return leave;
}

static bool has_case(const Node *node) {
    EACH (kid, node->kids)
        if (node->kind != NODE_SWITCH && has_case(*kid))
            return true;
    return node->kind == NODE_CASE;
}

static Node *import_switch(Unit *unit, CXCursor cursor, Cursors kids) {
    Node *value = import_expression(unit, kids.items[0]), *body = import_block(unit, kids.items[1]);

    EACH (statement, body->kids)
        if ((*statement)->kind != NODE_CASE && has_case(*statement))
            unit_refuse(unit, cursor, "the switch that jumps into another statement");
    return NODE(NODE_SWITCH, NULL, NULL, value, body);
}

/* NULL if it has added all that there is to the block. */
static Node *import_control(Unit *unit, CXCursor cursor, Node *block) {
    Cursors kids = cursor_kids(cursor);
    Node *first;

    switch (cursor.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_StmtExpr:
    case CXCursor_NullStmt:
    case CXCursor_LabelStmt:
    case CXCursor_UnexposedStmt: /* one with attributes */
        EACH (kid, kids)
            import_statement(unit, *kid, block);
        return NULL;
    case CXCursor_DeclStmt:
        EACH (kid, kids)
            if (kid->kind == CXCursor_VarDecl)
                import_declaration(unit, *kid, block);
        return NULL;
    case CXCursor_IfStmt:
        first = import_expression(unit, kids.items[0]);
        return node_if(first, import_block(unit, kids.items[1]),
                       kids.count > 2 ? import_block(unit, kids.items[2]) : NULL);
    case CXCursor_ForStmt:
        return import_for(unit, cursor, kids, block);
    case CXCursor_WhileStmt:
        first = import_expression(unit, kids.items[0]);
        return NODE(NODE_LOOP, NULL, unroll_pragma(unit, cursor), first,
                    import_block(unit, kids.items[1]), BLOCK(NULL));
    case CXCursor_DoStmt:
        first = import_block(unit, kids.items[0]);
        return NODE(NODE_DO, NULL, NULL, import_expression(unit, kids.items[1]), first);
    case CXCursor_SwitchStmt:
        return import_switch(unit, cursor, kids);
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        if (kids.count > 2)
            unit_refuse(unit, cursor, "the range of cases");
        block_add(block, NODE(NODE_CASE, NULL, NULL,
                              kids.count == 2 ? import_expression(unit, kids.items[0]) : NULL));
        import_statement(unit, kids.items[kids.count - 1], block);
        return NULL;
    case CXCursor_BreakStmt:
        return NODE(NODE_BREAK, NULL, NULL, NULL);
    case CXCursor_ContinueStmt:
        return NODE(NODE_CONTINUE, NULL, NULL, NULL);
    case CXCursor_ReturnStmt:
        return import_return(unit, kids, block);
    default:
        unit_refuse(unit, cursor,
                    format("the `%s`", unit->tokens.items[unit_first_token(unit, cursor)].text));
    }
}

static void import_statement(Unit *unit, CXCursor cursor, Node *block) {
    /* Macros wrap statements as ({ ... }). */
    if (clang_isExpression(cursor.kind) && cursor.kind != CXCursor_StmtExpr) {
        expression_add(block, import_expression(unit, cursor));
        return;
    }
    Node *node = import_control(unit, cursor, block);
    if (node) {
        node->place = unit->tokens.items[unit_first_token(unit, cursor)].place;
        block_add(block, node);
    }
}

static bool matters_to_steps(const Node *node, const void *unused) {
    (void)unused;
    return node->kind == NODE_LOOP || node->kind == NODE_DO ||
           (node->kind == NODE_CALL &&
            (node->function ? node->function->inlined : node->call != CALL_PURE));
}

static bool is_value(const Type *type) {
    EACH (field, (type->record ? *type->record : (Record){0}).fields)
        if (!is_value(field->type))
            return false;
    return type->kind == TYPE_ARRAY ? is_value(type->element)
                                    : type->kind <= TYPE_VECTOR || type->kind == TYPE_RECORD;
}

/* An integer may be an index or a bound, so the simplifier must see how it comes about. */
static bool needs_inlining(const Function *function) {
    EACH (parameter, function->parameters)
        if (!is_value((*parameter)->type))
            return true;
    return !is_value(function->result) || type_lane(function->result)->kind == TYPE_INTEGER ||
           tree_find(function->body, matters_to_steps, NULL);
}

Function *import_function(Unit *unit, CXCursor definition) {
    Function *function = unit_recall(unit, definition), *caller = unit->function;
    const Section *section =
        unit->section_of[unit_token_at(unit, clang_getCursorLocation(definition))];

    if (function && !function->name)
        unit_refuse(unit, definition, "the function that calls itself");
    if (function)
        return function;
    if (section->error)
        refuse("%s", section->error);
    unit->function = function = NEW(Function, .body = BLOCK(NULL));
    APPEND(unit->known, (Known){definition, function});
    const char *name = cursor_name(definition);
    function->result =
        type_plain(import_type(unit, clang_getCursorResultType(definition), definition));
    function->body->variable = variable_new(format("%s_done", name), type_void);
    if (function->result->kind != TYPE_VOID)
        function->returned = variable_new(format("%s_result", name), function->result);
    for (int i = 0; i < clang_Cursor_getNumArguments(definition); i++)
        APPEND(function->parameters,
               import_variable(unit, clang_Cursor_getArgument(definition, i)));
    Cursors kids = cursor_kids(definition);
    EACH (kid, kids)
        if (kid->kind == CXCursor_CompoundStmt)
            import_statement(unit, *kid, function->body);
    function->inlined = needs_inlining(function);
    function->name = name;
    unit->function = caller;
    return function;
}

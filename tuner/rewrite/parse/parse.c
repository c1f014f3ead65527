/* Runs libclang over preprocessed tokens, and takes one kernel out of the program. */
#include "tuner/rewrite/parse/standard.h"
#include "tuner/rewrite/parse/unit.h"

#define FILE_NAME "program.cl"

/* Kept until the program ends. */
static CXIndex clang_index;
static CXTranslationUnit translation;

static bool sets_contraction(const Token *token) {
    return token->kind == TOKEN_PRAGMA && strstr(token->text, "FP_CONTRACT");
}

/* They change neither values nor layouts. */
static bool is_harmless_pragma(const Token *token) {
    return !sets_contraction(token) && !starts_with(token->text, "STDC") &&
           !starts_with(token->text, "clang fp") && !starts_with(token->text, "float_control") &&
           !starts_with(token->text, "OPENCL SELECT_ROUNDING_MODE");
}

static const char *text_for_parser(Unit *unit) {
    Text text = {0};

    text_printf(&text, "%s", standard_declarations());
    unit->offsets = allocate((unit->tokens.count + 1) * sizeof *unit->offsets);
    for (size_t i = 0; i < unit->tokens.count; i++) {
        const Token *token = &unit->tokens.items[i];
        const char *standard = token->kind == TOKEN_NAME ? standard_macro(token->text) : NULL;
        unit->offsets[i] = text.size;
        if (token->kind != TOKEN_PRAGMA)
            text_printf(&text, "%s%s", standard ? standard : token->text,
                        token_is(token, ";") ? "\n" : " ");
        else
            text_printf(&text, "\n#pragma %s\n",
                        starts_with(token->text, "pack") ? token->text : "");
    }
    return text_keep(&text);
}

/* Which builtins clang declares depends on macros that its header would define. The driver has
 * built the source already, so declaring too many does no harm. */
static const char fixed_options[] =
    "-xcl --target=spir64 -cl-std=CL1.2 -cl-no-stdinc -nostdinc -undef -Xclang "
    "-fdeclare-opencl-builtins -Wno-everything -Werror=implicit-function-declaration "
    "-ferror-limit=0 -fno-spell-checking -Dcl_khr_fp16 -Dcl_khr_3d_image_writes "
    "-Dcl_khr_global_int32_base_atomics -Dcl_khr_global_int32_extended_atomics "
    "-Dcl_khr_local_int32_base_atomics -Dcl_khr_local_int32_extended_atomics "
    "-Dcl_khr_int64_base_atomics -Dcl_khr_int64_extended_atomics -Dcl_khr_subgroups "
    "-Dcl_khr_subgroup_shuffle -Dcl_khr_subgroup_shuffle_relative -Dcl_khr_subgroup_ballot "
    "-D__opencl_c_named_address_space_builtins -D__opencl_subgroup_builtins";
static const char version_2_options[] =
    "-D__opencl_c_generic_address_space -D__opencl_c_work_group_collective_functions "
    "-D__opencl_c_read_write_images -D__opencl_c_atomic_order_seq_cst "
    "-D__opencl_c_atomic_scope_device";

static void words_add(Words *words, const char *text) {
    for (char *rest = format("%s", text), *word; (word = strsep(&rest, " "));)
        APPEND(*words, word);
}

static void clang_run(Unit *unit, Words options, bool has_double) {
    const char *text = text_for_parser(unit);
    struct CXUnsavedFile file = {FILE_NAME, text, strlen(text)};
    Words arguments = {0};

    words_add(&arguments, fixed_options);
    EACH (option, options) {
        if (is_among(*option, "-cl-std=CL2.0 -cl-std=CL3.0 -cl-single-precision-constant"))
            APPEND(arguments, *option);
        if (is_among(*option, "-cl-std=CL2.0 -cl-std=CL3.0"))
            words_add(&arguments, version_2_options);
    }
    words_add(&arguments,
              has_double ? "-Dcl_khr_fp64" : "-Xclang -cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
    clang_index = clang_createIndex(0, 0);
    if (clang_parseTranslationUnit2(clang_index, FILE_NAME, arguments.items, (int)arguments.count,
                                    &file, 1, CXTranslationUnit_KeepGoing,
                                    &translation) != CXError_Success)
        refuse("the parser crashed on this source");
}

static void sections_find(Unit *unit) {
    const char *contraction = NULL;

    for (size_t start = 0, end; start < unit->tokens.count; start = end) {
        end = start + tokens_declaration(unit->tokens, start);
        if (sets_contraction(&unit->tokens.items[start]))
            contraction = unit->tokens.items[start].text;
        APPEND(unit->sections, (Section){start, end, NULL, clang_getNullCursor(), contraction});
    }
    unit->section_of = allocate(unit->tokens.count * sizeof(Section *));
    EACH (section, unit->sections)
        for (size_t i = section->start; i < section->end; i++)
            unit->section_of[i] = section;
}

/* An error counts only if the kernel needs the function that it is in. */
static void errors_assign(Unit *unit) {
    for (unsigned i = 0; i < clang_getNumDiagnostics(translation); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(translation, i);
        size_t token = unit_token_at(unit, clang_getDiagnosticLocation(diagnostic));
        Section *section = unit->section_of[token];
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error && !section->error)
            section->error = format("the source does not parse at %s: %s",
                                    place_text(unit->tokens.items[token].place),
                                    string_take(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
}

static void name_take(json_t *taken, const char *name) {
    json_object_set_new(taken, name, json_true());
}

/* Returns the section that defines the kernel. */
static const Section *functions_find(Unit *unit, const char *name, json_t *taken) {
    Cursors all = cursor_kids(clang_getTranslationUnitCursor(translation));
    const Section *found = NULL;

    EACH (cursor, all) {
        if (!unit_declares(unit, *cursor))
            continue;
        CXCursor definition = cursor->kind == CXCursor_FunctionDecl
                                  ? clang_getCursorDefinition(*cursor)
                                  : clang_getNullCursor();
        Section *section = unit->section_of[unit_token_at(unit, clang_getCursorLocation(*cursor))];
        if (cursor->kind == CXCursor_TypedefDecl || cursor->kind == CXCursor_VarDecl)
            name_take(taken, cursor_name(*cursor));
        if (clang_Cursor_isNull(definition))
            continue;
        section->function = definition;
        if (clang_isCursorDefinition(*cursor) && equal(cursor_name(*cursor), name))
            found = section;
    }
    EACH (section, unit->sections)
        if (section->error && (!found || clang_Cursor_isNull(section->function)))
            refuse("%s", section->error);
    if (!found)
        refuse("the source has no kernel `%s`", name);
    return found;
}

/* The FP_CONTRACT pragma that holds for all of a function. */
static const char *contraction_of(const Unit *unit, const Section *section) {
    const char *pragma = section->contraction;
    unsigned braces = 0;

    for (size_t i = section->start; i < section->end; i++) {
        const Token *token = &unit->tokens.items[i];
        braces += token_is(token, "{");
        if (token->kind != TOKEN_PRAGMA || is_harmless_pragma(token))
            continue;
        if (!sets_contraction(token) || braces != 1 || !token_is(token - 1, "{"))
            refuse("the #pragma at %s cannot be followed", place_text(token->place));
        pragma = token->text;
    }
    return pragma ? pragma : "";
}

static void section_print(const Unit *unit, const Section *section, Text *out) {
    int depth = 0;

    for (size_t i = section->start; i < section->end; i++) {
        const Token *token = &unit->tokens.items[i],
                    *before = i > section->start ? token - 1 : NULL;
        depth -= token_is(token, "}");
        if (before && (token->place.line != before->place.line || token->kind == TOKEN_PRAGMA ||
                       before->kind == TOKEN_PRAGMA))
            text_printf(out, "\n%*s", 4 * depth, "");
        else if (before && (token->after_space || token->origins || before->origins ||
                            before->next == NULL || before->next->text != token->text))
            text_printf(out, " ");
        text_printf(out, "%s%s", token->kind == TOKEN_PRAGMA ? "#pragma " : "", token->text);
        depth += token_is(token, "{");
    }
    text_printf(out, "\n");
}

static bool multiplies_floats(const Node *node, const void *unused) {
    (void)unused;
    return (node_is(node, NODE_BINARY, "*") || node_is(node, NODE_ASSIGN, "*=")) &&
           type_lane(node->type)->kind == TYPE_FLOAT;
}

/* All but the functions that are inlined or not needed. */
static const char *common_print(Unit *unit, const Section *own, json_t *taken) {
    const char *contraction = contraction_of(unit, own);
    Text text = {0};

    EACH (section, unit->sections) {
        const Token *first = &unit->tokens.items[section->start];
        bool is_function = !clang_Cursor_isNull(section->function);
        const Function *function = is_function ? unit_recall(unit, section->function) : NULL;
        if (first->kind == TOKEN_PRAGMA && !is_harmless_pragma(first) && !sets_contraction(first))
            refuse("the #pragma at %s cannot be followed", place_text(first->place));
        if (function && function->inlined && tree_find(function->body, multiplies_floats, NULL) &&
            token_is(&unit->tokens.items[section->end - 1], "}") &&
            !equal(contraction_of(unit, section), contraction))
            refuse("`%s` has another FP_CONTRACT than the kernel", function->name);
        if (function && !function->inlined)
            name_take(taken, function->name);
        if (function ? !function->inlined : !is_function && !token_is(first, ";"))
            section_print(unit, section, &text);
        for (size_t i = section->start; function && i < section->end; i++)
            if (starts_with(unit->tokens.items[i].text, "OPENCL EXTENSION"))
                text_printf(&text, "#pragma %s\n", unit->tokens.items[i].text);
    }
    text_printf(&text, "%s", text_keep(&unit->local_records));
    if (*contraction)
        text_printf(&text, "#pragma %s\n", contraction);
    return text_keep(&text);
}

/* They may be on an earlier declaration. */
static const char *group_attributes(const Unit *unit, const Section *own) {
    Text text = {0};

    EACH (section, unit->sections) {
        if (clang_Cursor_isNull(section->function) ||
            section->function.data[0] != own->function.data[0])
            continue;
        for (size_t i = section->start; i < section->end; i++) {
            const Token *token = &unit->tokens.items[i];
            size_t length = 2;
            if (token->kind != TOKEN_NAME || !strstr(token->text, "reqd_") ||
                !strstr(token->text, "_group_size") || !token_is(token + 1, "("))
                continue;
            for (int depth = 1; depth > 0 && i + length < section->end; length++)
                depth += token_is(token + length, "(") - token_is(token + length, ")");
            text_printf(&text, "__attribute__((%s)) ", tokens_spell(token, length));
        }
    }
    return text_keep(&text);
}

Kernel kernel_parse(Preprocessed source, const char *name, bool has_double) {
    static json_t *taken;
    Unit *unit = NEW(Unit, .tokens = source.tokens, .shared = BLOCK(NULL));

    if (!source.tokens.count)
        refuse("the source has no kernel `%s`", name);
    taken = json_object();
    clang_run(unit, source.options, has_double);
    sections_find(unit);
    errors_assign(unit);
    const Section *section = functions_find(unit, name, taken);
    Function *function = import_function(unit, section->function);
    function->inlined = true;
    return (Kernel){
        .name = name,
        .parameters = function->parameters,
        .shared = unit->shared,
        .body = function->body,
        .attributes = group_attributes(unit, section),
        .place = source.tokens.items[section->start].place,
        .common = common_print(unit, section, taken),
        .taken = taken,
    };
}

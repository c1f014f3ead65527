#include "tuner/rewrite/parse/preprocess.h"

#include "schema/ordinary/source.h"
#include "tuner/rewrite/parse/macros.h"

#include <ctype.h>

#define MAX_INCLUDE_DEPTH 64

typedef struct {
    bool active, settled; /* settled: no later branch can be taken */
} Branch;

typedef struct {
    Macros macros;
    json_t *files;
    Words folders, read_once, options;
    LIST(Branch) branches;
    unsigned depth;
    Tokens out;
} Preprocessor;

static void file_read(Preprocessor *p, const char *text, const char *file);

/* Splits at blanks outside double quotes. */
static Words words_split(const char *text) {
    Words words = {0};

    while (*(text += strspn(text, " \t\r\n"))) {
        Text word = {0};
        for (bool quoted = false; *text && (quoted || !isspace((unsigned char)*text)); text++) {
            text += text[0] == '\\' && text[1] == '"' ? 1 : 0;
            if (*text == '"' && !(word.size && text[-1] == '\\'))
                quoted = !quoted;
            else
                text_printf(&word, "%c", *text);
        }
        APPEND(words, text_keep(&word));
    }
    return words;
}

static Tokens line_take(Token **at) {
    Tokens line = {0};

    for (; !(*at)->starts_line; *at = (*at)->next)
        APPEND(line, **at);
    return line;
}

static Macro *define_as(Preprocessor *p, const char *name, const char *text) {
    Token *token = tokens_read(format("%s %s", name, text), "the build options");

    token->starts_line = token->kind == TOKEN_END;
    return macro_define(&p->macros, line_take(&token));
}

static void options_read(Preprocessor *p, const char *options) {
    Words words = words_split(options);

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] != '-' || !word[1] || !strchr("DUI", word[1])) {
            if (is_among(word, "-include -imacros -x") || starts_with(word, "-cl-std=CLC++"))
                refuse("the build option %s cannot be followed", word);
            if (!is_among(word, "-Werror -create-library -enable-link-options"))
                APPEND(p->options, word);
            continue;
        }
        const char *value = word[2] || i + 1 == words.count ? word + 2 : words.items[++i];
        int name_length = (int)strcspn(value, "=");
        if (word[1] == 'I')
            APPEND(p->folders, value);
        else if (word[1] == 'U')
            macro_undefine(&p->macros, value);
        else
            define_as(p, format("%.*s", name_length, value),
                      value[name_length] ? value + name_length + 1 : "1");
    }
}

/* With its opening quote or bracket. */
static const char *include_name(Preprocessor *p, Tokens line, Place place) {
    if (line.count && line.items[0].kind == TOKEN_NAME)
        line = macros_expand_all(&p->macros, line);
    const char *spelt = tokens_spell(line.items, line.count);
    if (*spelt != '"' && *spelt != '<')
        refuse("the #include at %s names no file", place_text(place));
    return format("%.*s", 1 + (int)strcspn(spelt + 1, "\">"), spelt);
}

static const char *file_text(const Preprocessor *p, const char *path) {
    return json_string_value(json_object_get(p->files, path));
}

/* The -I folders have an order. Drivers differ in where among them they put the current folder
 * and the headers of clCompileProgram, so those must not offer another text. */
static const char *include_search(const Preprocessor *p, const char *name, Place place) {
    const char *listed = NULL, *found = NULL;
    Words paths = {0};

    EACH (folder, p->folders)
        if (!listed && file_text(p, format("%s/%s", *folder, name)))
            listed = format("%s/%s", *folder, name);
    APPEND(paths, name);
    if (listed)
        APPEND(paths, listed);
    APPEND(paths, format("./%s", name));
    EACH (path, paths) {
        if (!file_text(p, *path))
            continue;
        if (found && !equal(file_text(p, found), file_text(p, *path)))
            refuse("the #include at %s may mean %s or %s, and drivers differ in which they take",
                   place_text(place), found, *path);
        found = found ? found : *path;
    }
    if (!found)
        refuse("`%s`, included at %s, was not found", name, place_text(place));
    return found;
}

static void include(Preprocessor *p, Tokens line, Place place) {
    const char *spelt = include_name(p, line, place), *name = spelt + 1;
    const char *slash = place.file && *spelt == '"' ? strrchr(place.file, '/') : NULL;
    const char *path =
        slash ? format("%.*s/%s", (int)(slash - place.file), place.file, name) : NULL;

    if (!path || !file_text(p, path))
        path = include_search(p, name, place);
    EACH (once, p->read_once)
        if (equal(*once, file_text(p, path)))
            return;
    file_read(p, file_text(p, path), path);
}

static bool is_active(const Preprocessor *p) {
    return !p->branches.count || p->branches.items[p->branches.count - 1].active;
}

static bool branch_holds(Preprocessor *p, const char *directive, Tokens line, Place place) {
    if (equal(directive, "else"))
        return true;
    if (is_among(directive, "if elif"))
        return condition_holds(&p->macros, line, place);
    if (!line.count)
        refuse("the #%s at %s has no name", directive, place_text(place));
    return macro_is_defined(&p->macros, line.items[0].text) == equal(directive, "ifdef");
}

static void branch_follow(Preprocessor *p, const char *directive, Tokens line, Place place) {
    if (starts_with(directive, "if"))
        APPEND(p->branches, (Branch){.settled = !is_active(p)});
    if (!p->branches.count)
        refuse("the #%s at %s has no #if", directive, place_text(place));
    if (equal(directive, "endif")) {
        p->branches.count--;
        return;
    }
    Branch *branch = &p->branches.items[p->branches.count - 1];
    branch->active = !branch->settled && branch_holds(p, directive, line, place);
    branch->settled |= branch->active;
}

static void pragma_add(Preprocessor *p, Tokens line, Place place) {
    if (!line.count)
        return;
    if (token_is(line.items, "once")) {
        if (place.file)
            APPEND(p->read_once, json_string_value(json_object_get(p->files, place.file)));
        return;
    }
    if (is_among(line.items[0].text, "push_macro pop_macro"))
        refuse("the #pragma at %s cannot be followed", place_text(place));
    if (is_among(line.items[0].text, "unroll pack"))
        line = macros_expand_all(&p->macros, line);
    Text text = {0};
    EACH (token, line)
        text_printf(&text, "%s%s", text.size ? " " : "", token->text);
    APPEND(p->out, (Token){.kind = TOKEN_PRAGMA, .text = text_keep(&text), .place = place});
}

static void directive_follow(Preprocessor *p, Token **at) {
    Place place = (*at)->place;

    *at = (*at)->next;
    if ((*at)->starts_line)
        return;
    const Token *name = *at;
    *at = name->next;
    Tokens line = line_take(at);

    if (is_among(name->text, "if ifdef ifndef elif else endif"))
        branch_follow(p, name->text, line, place);
    else if (!is_active(p) || is_among(name->text, "line warning") || name->kind == TOKEN_NUMBER)
        return;
    else if (token_is(name, "define"))
        macro_define(&p->macros, line);
    else if (token_is(name, "undef") && line.count)
        macro_undefine(&p->macros, line.items[0].text);
    else if (token_is(name, "include"))
        include(p, line, place);
    else if (token_is(name, "pragma"))
        pragma_add(p, line, place);
    else
        refuse("the source stops at %s: #%s %s", place_text(place), name->text,
               tokens_spell(line.items, line.count));
}

static Token *directives_skip(void *context, Token *token) {
    Preprocessor *p = context;

    while (token->kind != TOKEN_END) {
        if (token->starts_line && token_is(token, "#"))
            directive_follow(p, &token);
        else if (is_active(p))
            break;
        else
            token = token->next;
    }
    return token;
}

/* _Pragma("...") */
static bool pragma_operator_follow(Preprocessor *p, Token **at) {
    Token *token = *at;
    Tokens operand = {0};

    if (!token_is(token, "_Pragma") || !token_is(token->next, "("))
        return false;
    token = token->next->next;
    for (int depth = 1; (depth += token_is(token, "(") - token_is(token, ")"));
         token = token->next) {
        if (token->kind == TOKEN_END)
            return false;
        APPEND(operand, *token);
    }
    operand = macros_expand_all(&p->macros, operand);
    if (operand.count != 1 || operand.items[0].kind != TOKEN_QUOTED)
        return false;
    const char *quoted = operand.items[0].text;
    Token *words = tokens_read(format("_ %.*s", (int)strlen(quoted) - 2, quoted + 1), NULL)->next;
    pragma_add(p, line_take(&words), (Place){NULL, (*at)->place.line});
    *at = token->next;
    return true;
}

static void file_read(Preprocessor *p, const char *text, const char *file) {
    if (++p->depth > MAX_INCLUDE_DEPTH)
        refuse("%s is included more than %d deep", file, MAX_INCLUDE_DEPTH);
    for (Token *token = tokens_read(text, file);
         (token = directives_skip(p, token))->kind != TOKEN_END;) {
        if (!macro_expand(&p->macros, &token) && !pragma_operator_follow(p, &token)) {
            APPEND(p->out, *token);
            token = token->next;
        }
    }
    p->depth--;
}

/* Linked units are parsed as one, so what a header gave to several is taken once. */
static void unit_append(Tokens *all, Words *seen, Tokens unit) {
    size_t earlier = seen->count;

    for (size_t start = 0, length; start < unit.count; start += length) {
        length = tokens_declaration(unit, start);
        const char *text = tokens_spell(unit.items + start, length);
        bool repeated = false;
        for (size_t i = 0; i < earlier && unit.items[start].kind != TOKEN_PRAGMA; i++)
            repeated |= equal(seen->items[i], text);
        APPEND(*seen, text);
        for (size_t i = 0; i < length && !repeated; i++)
            APPEND(*all, unit.items[start + i]);
    }
}

static bool words_equal(Words a, Words b) {
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (!equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

Preprocessed preprocess(const json_t *source, json_t *driver_macros, json_t *beliefs) {
    size_t count = program_source_unit_count(source);
    Preprocessed all = {0};
    Words seen = {0};

    for (size_t i = 0; i < count; i++) {
        Preprocessor *p = NEW(Preprocessor, .files = program_source_files(source));
        SourceUnit unit = program_source_unit(source, i);
        const char *name;
        json_t *text;

        p->macros.beliefs = beliefs;
        p->macros.skip_directives = directives_skip;
        p->macros.context = p;
        json_object_foreach (driver_macros, name, text)
            if (json_is_string(text))
                define_as(p, name, json_string_value(text))->of_driver = true;
        options_read(p, unit.options);
        options_read(p, program_source_link_options(source));
        file_read(p, unit.text, NULL);
        if (p->branches.count)
            refuse("an #if has no #endif");
        if (i > 0 && !words_equal(all.options, p->options))
            refuse("the program was linked from parts with different options");
        all.options = p->options;
        if (count == 1)
            all.tokens = p->out;
        else
            unit_append(&all.tokens, &seen, p->out);
        EACH (token, p->out)
            if (count > 1 && token->kind == TOKEN_PRAGMA && strstr(token->text, "FP_CONTRACT"))
                refuse("the program was linked from parts that set FP_CONTRACT");
    }
    return all;
}

const char *beliefs_check(json_t *beliefs) {
    Text text = {0};
    const char *name;
    json_t *belief;

    json_object_foreach (beliefs, name, belief) {
        const char *value = json_is_string(belief) ? json_string_value(belief) : "";
        text_printf(&text, "%s%sdefined(%s)", text.size ? " || \\\n    " : "#if ",
                    json_is_null(belief) ? "" : "!", name);
        if (*value && !value[strspn(value, "0123456789")])
            text_printf(&text, " || %s != %s", name, value);
    }
    if (text.size)
        text_printf(&text, "\n#error \"This was rewritten for a compiler with other macros.\"\n"
                           "#endif\n");
    return text_keep(&text);
}

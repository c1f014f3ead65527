#include "tuner/rewrite/parse/macros.h"

#include "tuner/rewrite/parse/standard.h"

#define MAX_EXPANDED_TOKENS 1500000
#define MAX_DEPTH 256

typedef LIST(Tokens) Arguments;

static Macro **bucket_of(Macros *macros, const char *name) {
    return &macros->buckets[hash_text(HASH_START, name) % MACRO_BUCKETS];
}

static Macro *macro_add(Macros *macros, const char *name) {
    Macro **bucket = bucket_of(macros, name);
    return *bucket = NEW(Macro, .name = name, .next = *bucket);
}

static const Macro *macro_find(Macros *macros, const char *name) {
    const Macro *macro = *bucket_of(macros, name);

    while (macro && !equal(macro->name, name))
        macro = macro->next;
    if (macro && macro->of_driver)
        json_object_set_new(macros->beliefs, name,
                            text_to_json(tokens_spell(macro->body.items, macro->body.count)));
    return macro;
}

Macro *macro_define(Macros *macros, Tokens line) {
    if (!line.count || line.items[0].kind != TOKEN_NAME)
        refuse("a #define has no name");
    Macro *macro = macro_add(macros, line.items[0].text);
    size_t i = 1;

    if (line.count > 1 && token_is(&line.items[1], "(") && !line.items[1].after_space) {
        macro->takes_arguments = true;
        for (i = 2; i < line.count && !token_is(&line.items[i], ")"); i++) {
            bool dots = token_is(&line.items[i], "...");
            macro->variadic |= dots;
            if (line.items[i].kind == TOKEN_NAME)
                APPEND(macro->parameters, line.items[i].text);
            else if (dots && line.items[i - 1].kind != TOKEN_NAME)
                APPEND(macro->parameters, "__VA_ARGS__");
        }
        i++;
    }
    for (; i < line.count; i++)
        APPEND(macro->body, line.items[i]);
    return macro;
}

void macro_undefine(Macros *macros, const char *name) {
    macro_add(macros, name)->undefined = true;
}

bool macro_is_defined(Macros *macros, const char *name) {
    const Macro *macro = macro_find(macros, name);

    if (macro)
        return !macro->undefined;
    bool standard = standard_macro(name) || is_among(name, "__LINE__ __FILE__");
    json_object_set_new(macros->beliefs, name, standard ? json_true() : json_null());
    return standard;
}

static bool comes_from(const Origin *origins, const Macro *macro) {
    while (origins && origins->macro != macro)
        origins = origins->next;
    return origins;
}

/* Leaves *at on the closing parenthesis. */
static Arguments arguments_read(const Macros *macros, const Macro *macro, Token **at) {
    Arguments arguments = {0};
    Tokens argument = {0};
    Place place = (*at)->place;
    Token *token = (*at)->next->next;

    for (int depth = 0;; token = token->next) {
        if (token->starts_line && token_is(token, "#"))
            token = macros->skip_directives(macros->context, token);
        if (depth == 0 && token_is(token, ")"))
            break;
        if (token->kind == TOKEN_END)
            refuse("the arguments of `%s` at %s do not end", macro->name, place_text(place));
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth == 0 && token_is(token, ",") &&
            !(macro->variadic && arguments.count + 1 == macro->parameters.count)) {
            APPEND(arguments, argument);
            argument = (Tokens){0};
        } else {
            APPEND(argument, *token);
        }
    }
    if (argument.count || macro->parameters.count)
        APPEND(arguments, argument);
    if (macro->variadic && arguments.count + 1 == macro->parameters.count)
        APPEND(arguments, (Tokens){0});
    if (arguments.count != macro->parameters.count)
        refuse("`%s` has the wrong number of arguments at %s", macro->name, place_text(place));
    *at = token;
    return arguments;
}

static const Tokens *argument_for(const Macro *macro, Arguments arguments, size_t position) {
    for (size_t i = 0; position < macro->body.count && i < arguments.count; i++)
        if (token_is(&macro->body.items[position], macro->parameters.items[i]))
            return &arguments.items[i];
    return NULL;
}

static Token quote(Tokens tokens) {
    Text text = {0};

    for (const char *c = tokens_spell(tokens.items, tokens.count); *c; c++)
        text_printf(&text, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    return (Token){.kind = TOKEN_QUOTED, .text = format("\"%s\"", text_keep(&text))};
}

static void paste(Tokens *out, const Token *right) {
    Token left = out->items[--out->count];

    for (Token *token = tokens_read(format("%s%s", left.text, right->text), NULL);
         token->kind != TOKEN_END; token = token->next) {
        token->after_space = left.after_space;
        APPEND(*out, *token);
    }
}

static Tokens substitute(Macros *macros, const Macro *macro, Arguments arguments) {
    const Token *body = macro->body.items;
    Tokens out = {0};
    size_t operand_start = 0; /* in `out`, of what a ## would paste to */

    for (size_t i = 0; i < macro->body.count; i++) {
        bool pasted = token_is(&body[i], "##") && i + 1 < macro->body.count;
        i += pasted;
        const Tokens *argument = argument_for(macro, arguments, i);
        bool after_space = body[i].after_space;
        Tokens piece = {0};

        if (token_is(&body[i], "#") && argument_for(macro, arguments, i + 1))
            APPEND(piece, quote(*argument_for(macro, arguments, ++i)));
        else if (!argument)
            APPEND(piece, body[i]);
        else if (pasted || (i + 1 < macro->body.count && token_is(&body[i + 1], "##")))
            piece = *argument;
        else
            piece = macros_expand_all(macros, *argument);

        if (!pasted)
            operand_start = out.count;
        pasted &= out.count > operand_start;
        if (pasted && argument && macro->variadic && token_is(&out.items[out.count - 1], ",")) {
            out.count -= piece.count == 0;
            pasted = false;
        }
        for (size_t k = 0; k < piece.count; k++) {
            Token token = piece.items[k];
            token.after_space = k ? token.after_space : after_space;
            if (pasted && k == 0)
                paste(&out, &token);
            else
                APPEND(out, token);
        }
    }
    return out;
}

static bool expand_position(Token *token) {
    if (token_is(token, "__LINE__")) {
        token->kind = TOKEN_NUMBER;
        token->text = format("%u", token->place.line);
    }
    return false;
}

bool macro_expand(Macros *macros, Token **at) {
    Token *name = *at, *last = name;
    const Macro *macro = name->kind == TOKEN_NAME ? macro_find(macros, name->text) : NULL;

    if (!macro)
        return expand_position(name);
    if (macro->undefined || comes_from(name->origins, macro) ||
        (macro->takes_arguments && !token_is(name->next, "(")))
        return false;

    Arguments arguments =
        macro->takes_arguments ? arguments_read(macros, macro, &last) : (Arguments){0};
    Tokens out = substitute(macros, macro, arguments);
    bool alike = name->origins == last->origins;
    const Origin *origins = NEW(Origin, macro, alike ? name->origins : NULL);
    for (const Origin *origin = alike ? NULL : name->origins; origin; origin = origin->next)
        if (comes_from(last->origins, origin->macro))
            origins = NEW(Origin, origin->macro, origins);

    macros->expanded_tokens += out.count + 1;
    if (macros->expanded_tokens > MAX_EXPANDED_TOKENS)
        refuse("the macros at %s expand to too much text", place_text(name->place));
    EACH (token, out) {
        const Origin *all = origins;
        for (const Origin *own = token->origins; own; own = own->next)
            if (!comes_from(origins, own->macro))
                all = NEW(Origin, own->macro, all);
        token->origins = all;
        token->place = name->place;
    }
    if (out.count)
        out.items[0].after_space = name->after_space;
    *at = tokens_chain(out, last->next);
    return true;
}

Tokens macros_expand_all(Macros *macros, Tokens tokens) {
    Tokens out = {0};

    if (++macros->depth > MAX_DEPTH)
        refuse("macros are nested more than %d deep", MAX_DEPTH);
    for (Token *token = tokens_chain(tokens, NULL); token->kind != TOKEN_END;) {
        if (macro_expand(macros, &token))
            continue;
        APPEND(out, *token);
        token = token->next;
    }
    macros->depth--;
    return out;
}

#include "schema/workload/findings.h"

#include "schema/workload/additive.h"
#include "schema/workload/channelwise.h"
#include "schema/workload/expression.h"
#include "schema/workload/helpers.h"
#include "schema/workload/preprocessor.h"
#include "schema/workload/steering.h"

#include <stdio.h>

#define MAX_FINDINGS 256
#define MAX_NAME_NESTING 12
#define MAX_TOKENS_READ 20000000 /* after which the rest counts as unknown */

#define ID_FUNCTIONS \
    "get_global_id get_global_size get_global_linear_id get_group_id get_num_groups"
#define GROUP_FUNCTIONS \
    "barrier get_local_id get_local_size get_local_linear_id get_enqueued_local_size " \
    "work_group_* sub_group_* get_sub_group_* get_num_sub_groups get_max_sub_group_size " \
    "get_enqueued_num_sub_groups async_work_group_* wait_group_events"
#define REAL_FUNCTIONS \
    "sqrt rsqrt cbrt pow* exp* log* sin* cos* tan* asin* acos* atan* hypot fabs fmin fmax fmod " \
    "fma mad mix length distance dot smoothstep native_* convert_float* convert_double* as_float " \
    "as_double"
#define ROUNDING_FUNCTIONS "round rint floor ceil trunc convert_* as_* isnan isinf isfinite"

typedef struct {
    const Token *name;
    TokenRange body;
    bool real;    /* returns a float */
    bool reached; /* from the kernel being read */
    bool pending, doubtful;
} Function;

typedef struct {
    Workload *workload;
    Function *functions;
    size_t n_functions;
    unsigned kernel;
    TokenRange code, body; /* all of it, and the kernel's or function's that is being read */
    const HelperUse *use;  /* of the helper that is being read, or NULL */
    unsigned nesting;
    size_t steps;
} Reader;

static int array_named(const Reader *reader, TokenRange name) {
    return array_in_scope(reader->workload, reader->use, name);
}

static bool spend(Reader *reader, size_t steps) {
    return (reader->steps += steps) < MAX_TOKENS_READ;
}

static Value name_value(void *userdata, const Token *name, const TokenRange *arguments, size_t n);

static Value evaluate(Reader *reader, TokenRange range) {
    if (reader->nesting == MAX_NAME_NESTING || !spend(reader, 1 + (size_t)(range.end - range.at)))
        return VALUE_UNKNOWN;
    reader->nesting++;
    Value value = expression_evaluate(range, name_value, reader);
    reader->nesting--;
    return value;
}

/* The type that starts the declaration of the name, as in "const float a = 1, b". */
static const Token *declared_type(TokenRange scope, const Token *name) {
    const Token *at = name;

    if (token_is(name - 1, ","))
        while (at > scope.at && !token_among(at - 1, "; { }"))
            at--;
    else
        at--;
    while (at < name && token_among(at, "const constant __constant for ("))
        at++;
    return at < name && at->kind == TOKEN_WORD && !token_is(at, "return") ? at : NULL;
}

/* The next token that can declare the name outside all functions, or the end. A parameter of the
 * function whose body follows hides any such. */
static const Token *outer_next(TokenRange rest, const Token *name, bool *hidden) {
    if (!token_among(rest.at, "( {"))
        return rest.at + 1;
    const Token *close = range_find((TokenRange){rest.at + 1, rest.end}, "");

    for (const Token *at = rest.at; close + 1 == rest.end && name > close && at < close; at++)
        *hidden |= token_equal(at, name);
    return close;
}

/* A variable is worth what it was declared with, unless something else changes it. */
static Value variable_value(Reader *reader, TokenRange scope, const Token *name) {
    const Token *declared = NULL, *type = NULL;
    bool changes = !spend(reader, (size_t)(scope.end - scope.at));
    const bool outer = scope.at == reader->code.at;

    for (const Token *at = scope.at + 1; !changes && at + 1 < scope.end;
         at = outer ? outer_next((TokenRange){at, scope.end}, name, &changes) : at + 1) {
        if (!token_equal(at, name) || token_among(at - 1, ". ->"))
            continue;
        const Token *here = at < name && token_among(at + 1, "= ; , [") &&
                                    (!token_is(at - 1, ",") || token_is(at + 1, "="))
                                ? declared_type(scope, at)
                                : NULL;
        if (at < name && at >= scope.at + 4 && token_is(at - 4, "LT_EACH_CHANNEL")) {
            declared = type = at;
        } else if (here) {
            declared = at;
            type = here;
        } else if (declared && at > name && token_is(at + 1, "=") && declared_type(scope, at)) {
            break; /* another variable of that name */
        } else if (declared) {
            changes = token_among(at + 1, ASSIGNMENTS) || token_among(at - 1, "++ --") ||
                      (token_is(at - 1, "&") && token_among(at - 2, "( , ="));
        }
    }
    if (!declared)
        return outer ? VALUE_UNKNOWN
                     : variable_value(reader, (TokenRange){reader->code.at, scope.at}, name);

    TokenRange first = {declared + 2, scope.end};
    Value value = VALUE_UNKNOWN;
    if (token_is(declared + 1, "=")) {
        first.end = range_find(first, ",;");
        value = evaluate(reader, first);
    }
    if (changes)
        value = value_either(value, VALUE_UNKNOWN);
    if (token_among(type, REAL_TYPES))
        return value_either(value, (Value){.real = true});
    return token_among(type, INTEGER_TYPES) ? value_as_integer(value) : value;
}

static Value call_value(Reader *reader, const Token *name, const TokenRange *arguments, size_t n) {
    int array = array_named(reader, arguments[0]);
    Value value = {0}, last = {0};

    if (token_among(name, "lt_read*") && array >= 0)
        return (Value){.factor = 1, .degree = 1, .arrays = 1U << array};
    for (size_t i = 0; i < n; i++)
        value = value_either(value, last = evaluate(reader, arguments[i]));
    for (size_t i = 0; i < reader->n_functions; i++)
        if (token_equal(reader->functions[i].name, name))
            return (Value){.factor = 1, .degree = 1, .real = reader->functions[i].real};
    if (token_among(name, "min clamp") && last.degree == 0) {
        value.factor = last.factor;
        value.degree = 0;
    }
    value.real |= token_among(name, REAL_FUNCTIONS);
    if (token_among(name, "convert_int convert_long"))
        return value_as_integer(last);
    return token_among(name, ROUNDING_FUNCTIONS) && !token_among(name, REAL_FUNCTIONS)
               ? value_as_integer(value)
               : value;
}

static Value name_value(void *userdata, const Token *name, const TokenRange *arguments, size_t n) {
    static const char *const positions[] = {"lt_x", "lt_y", "lt_z", "lt_w"};
    Reader *reader = userdata;

    if (n > 0)
        return call_value(reader, name, arguments, n);
    if (token_among(name, "false true"))
        return value_of_integer(token_is(name, "true"));
    for (unsigned axis = 0; axis < COUNT_OF(positions); axis++)
        if (token_is(name, positions[axis]))
            return (Value){.position = axis + 1, .factor = 1, .degree = 1};
    for (unsigned i = 0; i < reader->workload->n_scalars; i++)
        if (token_is(name, reader->workload->scalars[i].name))
            return (Value){.factor = 1, .real = type_is_float(reader->workload->scalars[i].type)};
    return variable_value(reader, reader->body, name);
}

static int finding_add(Reader *reader, const Token *name, Finding finding) {
    Workload *workload = reader->workload;

    if (workload->n_findings == MAX_FINDINGS)
        return 0;
    Finding *findings = reallocarray(workload->findings, workload->n_findings + 1, sizeof finding);
    if (!findings)
        return fail_memory();
    finding.kernel = reader->kernel;
    finding.doubtful |= name->doubtful;
    finding.offset = (size_t)(name->place - workload->source);
    snprintf(finding.function, sizeof finding.function, "%.*s", (int)name->length, name->text);
    workload->findings = findings;
    findings[workload->n_findings++] = finding;
    return 0;
}

/* Whether the call only starts a variable that nothing reads. */
static bool call_is_unused(Reader *reader, const Token *call) {
    const Token *at = call;
    size_t mentions = 0;

    while (at > reader->body.at + 2 && !token_among(at, "= ; { }"))
        at--;
    if (!token_is(at, "=") || !declared_type(reader->body, at - 1) ||
        range_find((TokenRange){at, reader->body.end}, ",;") < call ||
        !spend(reader, (size_t)(reader->body.end - at)))
        return false;
    for (const Token *other = at; other < reader->body.end; other++)
        mentions += token_equal(other, at - 1);
    return mentions == 0;
}

static int read_work_item_call(Reader *reader, const Token *name, Value axis, bool doubtful) {
    Kernel *kernel = &reader->workload->kernels[reader->kernel];
    bool is_id = token_among(name, ID_FUNCTIONS), is_position = token_is(name, "get_global_id");
    bool one_row_each = kernel->form == FORM_ROW || kernel->form == FORM_GROUP;
    bool fixed = kernel->fixed_work_group[0] != 0;

    if (token_among(name, "get_*") && call_is_unused(reader, name))
        return 0;
    kernel->counts_work_items |= is_id;

    /* A fixed work-group also fixes the width at 1, and leaves only a tile's or sum's steps. */
    if (fixed && (!is_id || (kernel->form != FORM_SUM && !kernel_tiled(kernel))))
        return 0;
    if (kernel->form == FORM_GROUP && (!is_id || (axis.known && axis.integer > 0)))
        return 0;
    if (is_position && axis.known && (axis.integer >= 2 || (axis.integer == 1 && one_row_each)))
        return 0;
    return finding_add(
        reader, name,
        (Finding){is_id ? FINDING_GLOBAL_ID : FINDING_WORK_GROUP, .doubtful = doubtful || fixed});
}

static int read_neighbour(Reader *reader, const Token *name, const TokenRange *arguments, size_t n,
                          bool doubtful) {
    const Kernel *kernel = &reader->workload->kernels[reader->kernel];
    int array = array_named(reader, arguments[0]);
    bool in_place = false;

    for (unsigned i = 0; i < kernel->n_parameters; i++)
        in_place |= kernel->parameters[i].kind == PARAMETER_INOUT &&
                    (int)kernel->parameters[i].index == array;
    for (unsigned axis = 0; in_place && axis + 2 < n; axis++) {
        Value value = evaluate(reader, arguments[axis + 2]);
        bool own = token_is(name, "lt_read_at") ? value.position == axis + 1
                                                : value.known && value.integer == 0;

        for (const Token *at = arguments[axis + 2].at; at < arguments[axis + 2].end; at++)
            doubtful |= at->doubtful;
        if (!own)
            return finding_add(reader, name,
                               (Finding){FINDING_NEIGHBOUR, .doubtful = doubtful,
                                         .array = (unsigned)array, .axis = axis});
    }
    return 0;
}

/* The highest channel is a constant, or that of the nearest loop over the variable. */
static void read_channel(Reader *reader, TokenRange channel, Finding *finding) {
    Value value = evaluate(reader, channel);

    finding->channels = value.known ? (unsigned)MIN((uint64_t)value.integer, 1000000) + 1 : 0;
    if (value.known || channel.end - channel.at != 1)
        return;
    for (const Token *at = channel.at - 1; at > reader->body.at + 4 && spend(reader, 1); at--) {
        TokenRange limit = {at + 2, reader->body.end};

        if (!token_equal(at, channel.at))
            continue;
        if (token_is(at - 4, "LT_EACH_CHANNEL")) {
            finding->channels_of = array_named(reader, (TokenRange){at - 2, at - 1});
            return;
        }
        if (!token_among(at + 1, "< <= =="))
            continue;
        limit.end = range_find(limit, ";");
        value = evaluate(reader, limit);
        if (value.known && value.integer > 0)
            finding->channels = (unsigned)MIN(value.integer, 1000000) + !token_is(at + 1, "<");
        if (range_starts(limit, "lt_channels") && limit.end - limit.at == 4)
            finding->channels_of = array_named(reader, (TokenRange){limit.at + 2, limit.at + 3});
        return;
    }
}

static int read_add(Reader *reader, const Token *name, const TokenRange *arguments) {
    int array = array_named(reader, arguments[0]);

    if (array < 0 || !reader->workload->arrays[array].total)
        return 0;
    Value value = evaluate(reader, arguments[2]);
    Finding finding = {FINDING_ADD,
                       .array = (unsigned)array,
                       .channels_of = -1,
                       .factor = value.factor,
                       .degree = value.degree,
                       .real = value.real,
                       .real_if = value.arrays};
    read_channel(reader, arguments[1], &finding);
    return finding_add(reader, name, finding);
}

/* Returns whether the source has a function of that name. */
static bool functions_reach(Reader *reader, const Token *name, bool doubtful) {
    bool found = false;

    for (size_t i = 0; i < reader->n_functions && spend(reader, 1); i++) {
        Function *function = &reader->functions[i];

        if (!token_equal(function->name, name))
            continue;
        found = true;
        if (!function->reached || (function->doubtful && !doubtful)) {
            function->reached = function->pending = true;
            function->doubtful = doubtful;
        }
    }
    return found;
}

/* The last token of the statement that starts the range, or of its first part. */
static const Token *statement_end(TokenRange range) {
    const Token *at = range_find(range, ";{");

    return range_starts((TokenRange){at, range.end}, "{")
               ? range_find((TokenRange){at + 1, range.end}, "")
               : at;
}

static int read_body(Reader *reader, TokenRange body, bool doubtful) {
    reader->body = body;
    for (const Token *at = body.at; at < body.end; at++) {
        TokenRange arguments[MAX_CALL_ARGUMENTS];
        const Token *end = at;
        size_t n = at->kind == TOKEN_WORD ? range_split_list((TokenRange){at + 1, body.end},
                                                             arguments, COUNT_OF(arguments), &end)
                                          : 0;

        if (n == 0 || !spend(reader, (size_t)(end - at)))
            continue;
        reader->workload->kernels[reader->kernel].reads_at |= token_is(at, "lt_read_at");
        if (token_is(at, "if")) {
            Value condition = evaluate(reader, arguments[0]);

            if (condition.known && !condition.integer)
                at = MIN(statement_end((TokenRange){end, body.end}), body.end - 1);
        } else if (token_is(at, "printf")) {
            at = end - 1;
        } else if (functions_reach(reader, at, doubtful || at->doubtful)) {
            continue;
        } else if (token_among(at, ID_FUNCTIONS " " GROUP_FUNCTIONS)) {
            TRY(read_work_item_call(reader, at, evaluate(reader, arguments[0]), doubtful));
        } else if (token_among(at, "lt_read_near lt_read_at")) {
            TRY(read_neighbour(reader, at, arguments, MIN(n, COUNT_OF(arguments)), doubtful));
        } else if (token_among(at, "lt_add lt_add_at lt_minimum lt_maximum") && n >= 3) {
            TRY(read_add(reader, at, arguments));
        }
    }
    return 0;
}

/* Each outermost { that follows a ) starts a function, named by the word before that list. */
static int functions_find(Reader *reader) {
    const Token *name = NULL;

    for (TokenRange rest = reader->code; rest.at < rest.end; rest.at++) {
        const Token *open = rest.at;

        if (!token_among(open, "( {") || open == reader->code.at)
            continue;
        rest.at = MIN(range_find((TokenRange){open + 1, rest.end}, ""), rest.end - 1);
        if (token_is(open, "(")) {
            name = token_is(open - 1, "__attribute__") ? name : open - 1;
        } else if (name && token_is(open - 1, ")")) {
            Function *functions =
                reallocarray(reader->functions, reader->n_functions + 1, sizeof *functions);

            if (!functions)
                return fail_memory();
            reader->functions = functions;
            functions[reader->n_functions++] =
                (Function){name,
                           {open, rest.at + 1},
                           .real = name > reader->code.at && token_among(name - 1, REAL_TYPES)};
        }
    }
    return 0;
}

static bool use_is_of(const Reader *reader, const HelperUse *use, const Function *function) {
    const Workload *workload = reader->workload;

    return use->kernel == reader->kernel &&
           workload->source + workload->helpers[use->helper].body == function->body.at->place;
}

/* A helper that takes arrays is read once for each choice of them. */
static int read_function(Reader *reader, const Function *function) {
    const Workload *workload = reader->workload;
    bool is_helper = false;

    for (size_t i = 0; i < workload->n_helper_uses; i++) {
        reader->use = &workload->helper_uses[i];
        if (!use_is_of(reader, reader->use, function))
            continue;
        is_helper = true;
        TRY(read_body(reader, function->body, function->doubtful));
    }
    reader->use = NULL;
    return is_helper ? 0 : read_body(reader, function->body, function->doubtful);
}

static int read_kernel(Reader *reader) {
    Workload *workload = reader->workload;
    Kernel *kernel = &workload->kernels[reader->kernel];
    const char *body = workload->source + kernel->body;
    Function *end = reader->functions + reader->n_functions;

    for (Function *function = reader->functions; function < end; function++) {
        function->reached = function->pending = function->body.at->place == body;
        function->doubtful = false;
        if (function->reached) {
            additive_find(workload, kernel, function->body);
            channelwise_find(workload, kernel, function->body);
        }
    }
    for (Function *function = reader->functions; function < end && spend(reader, 1);) {
        if (!function->pending) {
            function++;
            continue;
        }
        function->pending = false;
        TRY(read_function(reader, function));
        if (function->body.at->place != body)
            channelwise_check_callee(kernel, function->body);
        function = reader->functions;
    }
    /* Even those that seem never to be called. */
    for (const Function *function = reader->functions; function < end; function++)
        for (size_t i = 0; i < workload->n_helper_uses && spend(reader, 1); i++)
            if (use_is_of(reader, &workload->helper_uses[i], function))
                channelwise_check_helper(kernel, function->body);
    kernel->channelwise.holds &= spend(reader, 1);
    return 0;
}

int findings_collect(Workload *workload) {
    CLEANUP(preprocessor_free) Preprocessor *preprocessor = NULL;
    CLEANUP(tokens_clear) Tokens code = {0};
    Reader reader = {.workload = workload};

    workload->values_may_steer = true;
    TRY(preprocessor_new(false, &preprocessor));
    int result = preprocessor_run(preprocessor, workload->source, &code);
    if (result < 0)
        return result == -E2BIG ? 0 : result;
    reader.code = tokens_range(&code);
    workload->values_may_steer = values_may_steer(reader.code);
    TRY(helpers_find_uses(workload, reader.code));
    result = functions_find(&reader);
    for (; result == 0 && reader.functions && reader.kernel < workload->n_kernels; reader.kernel++)
        result = read_kernel(&reader);
    free(reader.functions);
    return result;
}

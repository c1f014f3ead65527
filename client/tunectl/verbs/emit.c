#include "client/tunectl/connect/kernels.h"
#include "client/tunectl/print/kernel.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/verbs/verbs.h"
#include "client/variant/variant.h"
#include "schema/ordinary/kernel_result.h"
#include "schema/ordinary/source.h"
#include "schema/recording/cache.h"

#include <unistd.h>

/* A file gets the program's bytes as they are, and a terminal no control sequence. */
static void source_print(const json_t *outcome) {
    const char *source = json_string_value(child_at(outcome, "source"));
    CLEANUP(free) char *escaped = isatty(STDOUT_FILENO) ? text_escape(source, "\n\t") : NULL;

    fputs(escaped ? escaped : source, stdout);
}

/* The empty line ends the comment even if the options end in a backslash. */
static void options_add(Text *text, const char *options) {
    CLEANUP(free) char *escaped = text_escape(options, "");

    if (*escaped)
        text_printf(text, "// Build with: %s\n\n", escaped);
}

static void original_add(Text *text, const json_t *source) {
    for (size_t i = 0; i < program_source_unit_count(source); i++) {
        SourceUnit unit = program_source_unit(source, i);

        options_add(text, unit.options ? unit.options : "");
        text_printf(text, "%s\n", unit.text);
    }
}

static int winner_add(Text *text, const json_t *kernel, const KernelResult *result,
                      const json_t *source) {
    CLEANUP(variant_target_free) VariantTarget *target = NULL;
    CLEANUP(variant_free) DerivedVariant *derived = NULL;
    KernelSubject subject = {source, result->name, &result->launch};

    TRY(variant_target_new(NULL, NULL, text_at(kernel, "model"), text_at(kernel, "driver"),
                           &target));
    TRY(variant_derive(target, &subject, &result->options[0].recipe, true, &derived));
    options_add(text, derived->options);
    text_printf(text, "%s%s", derived->common, derived->variant.code);
    return 0;
}

static int kernel_emit(const Arguments *arguments, const json_t *kernel) {
    CLEANUP(free) KernelResult *result = allocated(malloc(sizeof *result));
    CLEANUP(text_clear) Text text = {0};
    json_auto_t *source = NULL;

    TRY(kernel_result_from_json(kernel, result));
    if (source_cache_load(strtoull(result->program, NULL, 16), &source) < 0)
        return fail(ENOENT, "the source of %s is not in your cache; `%s` puts it there",
                    result->name, kernel_renewing_command(kernel).text);
    if (flag_at(kernel, "stale"))
        print_notice("this was verified under an earlier driver or release; `%s` renews it",
                     kernel_renewing_command(kernel).text);
    if (result->option_count) {
        TRY(winner_add(&text, kernel, result, source));
    } else {
        print_notice("this is the program's own source, since %s is left alone: %s", result->name,
                     result->reason);
        original_add(&text, source);
    }

    json_auto_t *outcome = json_pack("{s:O, s:o}", "kernel", kernel, "source",
                                     text_to_json(allocated(text.failed ? NULL : text.bytes)));
    return verb_output(arguments, outcome, source_print);
}

int verb_emit(const Arguments *arguments) {
    json_auto_t *kernels = NULL;

    TRY(kernels_find(arguments, arguments->operands[0], &kernels));
    const json_t *first = json_array_get(kernels, 0);
    if (!first)
        return fail_unknown_name(arguments->operands[0]);
    if (json_array_size(kernels) > 1)
        print_notice("this is %s, at %s on %s; `tunectl show` lists %s of that name",
                     kernel_full_name(first).text, kernel_describe_grid(first).text,
                     text_at(first, "deviceName"),
                     phrase_count((double)json_array_size(kernels), "case").text);
    return kernel_emit(arguments, first);
}

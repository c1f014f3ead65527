#include "client/tunectl/connect/child.h"
#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/connect/private.h"
#include "client/tunectl/print/table.h"
#include "client/tunectl/verbs/verbs.h"

#include <locale.h>
#include <string.h>
#include <unistd.h>

#define DAEMON_STOP_NS UINT64_C(30000000000)

typedef struct {
    const char *name;
    VerbFunction *run;
    OptionSet takes;
    unsigned least_operands, most_operands;
    const char *usage, *summary, *details, *example;
} Verb;

#define PROBLEM_DETAILS \
    "The patterns are map (default), channel, stencil, transpose, column, row, gather, reduce, " \
    "tile, chain and transfer. The default device is the first GPU, else the first device."
#define PIPELINE_DETAILS \
    " With --pattern a:2,b:1 the answer is the one layout that is best for two passes of a to " \
    "each of b."

static const Verb verbs[] = {
    {"run", verb_run,
     TAKES(TUNE) | TAKES(RECORD) | TAKES(RECORD_LIMIT) | TAKES(CHECK) | TAKES(TOLERANCE) |
         TAKES_EFFORT,
     0, 0, "-- COMMAND...", "Run any OpenCL program with its tuned kernels",
     "Use --tune once: the command then runs untuned and is recorded, and its kernels are tuned. "
     "Later runs give the same bits sooner. The command keeps its input, output, signals and exit "
     "status.",
     "run --tune -- ./simulation --steps 100"},
    {"devices", verb_devices, 0, 0, 0, "", "List the OpenCL devices",
     "Drivers that give no device are named with the reason.", "devices"},
    {"show", verb_show, TAKES(PATTERN) | TAKES(STALE), 0, 0, "", "List the winners on every device",
     "PITCH is the padding of each row, VEC the pixels per work-item, and CEIL the share of "
     "the device's own copy rate. GAIN, with its 95% interval, is against plain: a tight, "
     "interleaved buffer at one pixel per work-item.",
     "show --pattern stencil"},
    {"query", verb_query, TAKES_PROBLEM | TAKES(PASSES), 0, 1, "[PATTERN | FILE.cl] --shape WxH",
     "Print the best known layout, without measuring", PROBLEM_DETAILS PIPELINE_DETAILS,
     "query --pattern stencil --type u8 --channels 3 --shape 1920x1080"},
    {"tune", verb_tune,
     TAKES_PROBLEM | TAKES(PASSES) | TAKES(BASELINE) | TAKES_EFFORT | TAKES(RECORDING) |
         TAKES(TOLERANCE),
     0, 1, "[PATTERN | FILE.cl] --shape WxH | --recording FOLDER",
     "Measure a problem, or a recorded program, now", PROBLEM_DETAILS PIPELINE_DETAILS,
     "tune --kernel sobel.cl --pattern my_edges --type u8 --channels 3 --shape 1920x1080"},
    {"explain", verb_explain, TAKES_PROBLEM | TAKES(ALL), 0, 1, "NAME | --shape WxH",
     "Show what won and why",
     "For a program's kernel it says what was changed, what was not and why. For a problem it "
     "ranks the fastest of the stored candidates, says what each choice contributed and why any "
     "was left out, and ends with the strides and build options.",
     "explain --pattern stencil --type u8 --channels 3 --shape 1920x1080"},
    {"emit", verb_emit, TAKES_PROBLEM, 0, 1, "NAME | --shape WxH", "Print the winner's OpenCL C",
     "A comment gives the launch and the layouts that it needs, so that you can adopt it for good. "
     "A problem that is not measured gets the default's.",
     "emit --kernel blur.cl --type u8x3 --shape 1920x1080 > tuned.cl"},
    {"probe", verb_probe, TAKES(STORED), 0, 0, "", "Measure and draw a device's bandwidth curves",
     "They are against start offset, stride, vector width, pitch and working-set size.",
     "probe --device nvidia"},
    {"report", verb_report, TAKES(PATTERN) | TAKES(STALE), 0, 0, "",
     "Write an HTML page of all results", "The page goes to standard output and uses no network.",
     "report > layouts.html"},
    {"retune", verb_retune,
     TAKES(STALE) | TAKES(CATALOGUE) | TAKES(DRY_RUN) | TAKES_EFFORT | TAKES(THRESHOLD), 0, 1,
     "[NAME]", "Rescan and measure stored results again",
     "A program's kernel needs a kept recording. Ends by listing changed winners and slow-downs. "
     "Problems that the budget does not reach keep "
     "their results.",
     "retune --stale --budget 10m"},
    {"rescan", verb_rescan, 0, 0, 0, "", "Look for new devices and drivers",
     "Results of a driver that has changed become stale.", "rescan"},
    {"status", verb_status, 0, 0, 0, "", "Show the daemon and its queue",
     "The job numbers are those that cancel takes.", "status --user"},
    {"cancel", verb_cancel, TAKES(ALL), 0, 1, "[JOB]", "Cancel tuning jobs",
     "Name a job, a device, or --all. Finished problems keep their results.", "cancel 12"},
    {"workloads", verb_workloads, TAKES(PATTERN) | TAKES(REMOVE), 0, 0, "",
     "List patterns and your own kernels, or remove one",
     "A name can have several sources; NAME@HASH removes only that one.",
     "workloads --remove my_edges"},
    {"forget", verb_forget, 0, 1, 1, "NAME", "Delete the results of a program's kernel",
     "The kernel then runs as the program has it.", "forget blur"},
    {"export", verb_export, TAKES_PROBLEM | TAKES(FORMAT), 0, 0, "", "Write results as JSON Lines",
     "They go to standard output. With --format t4 and --shape it writes that problem's candidates "
     "in the T4 autotuning format.",
     "export --device h100 > h100.jsonl"},
    {"import", verb_import, TAKES(WITH_SOURCE), 1, 1, "FILE", "Merge an export",
     "A bad file changes nothing, and neither does a second import. The file - is standard input.",
     "import h100.jsonl"},
    {"diff", verb_diff, TAKES(THRESHOLD) | TAKES(PATTERN), 2, 2, "A.jsonl B.jsonl",
     "Compare the winners of two exports",
     "Exits with status 3 if a problem is slower in B by more than the threshold.",
     "diff before.jsonl after.jsonl --threshold 5"},
    {"doctor", verb_doctor, TAKES(TIMEOUT), 0, 0, "",
     "Check drivers, permissions, layer, socket and database",
     "Names a remedy for each fault, and exits with status 1 if there is any.", "doctor"},
};

static void options_print(OptionSet takes) {
    CLEANUP(table_free) Table *table = table_new("|");

    for (unsigned i = 0; i < OPTION_COUNT; i++) {
        const OptionRow *row = &option_rows[i];
        Phrase spelling = phrase("%s", row->name);

        if (!((takes | TAKES_ALWAYS) >> i & 1))
            continue;
        phrase_add(&spelling, " ", "%s", row->value ? row->value : "");
        table_add(table, BOLD, spelling.text);
        table_add(table, PLAIN, row->help);
    }
    puts("\nOptions:");
    table_print(table);
}

static int help_print(void) {
    CLEANUP(table_free) Table *table = table_new("|");

    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        table_add(table, BOLD, verbs[i].name);
        table_add(table, PLAIN, verbs[i].summary);
    }
    puts(
        "Usage: tunectl VERB [OPTION...]\n\n"
        "Make OpenCL kernels faster by finding their best memory layout on each device.\n\nVerbs:");
    table_print(table);
    options_print(0);
    puts("\nExamples:\n  tunectl run --tune -- ./program\n  tunectl run -- ./program\n"
         "  tunectl tune --pattern stencil --type u8 --channels 3 --shape 1920x1080\n\n"
         "`tunectl VERB --help` describes one verb.");
    return 0;
}

static int verb_help_print(const Verb *verb) {
    printf("Usage: tunectl %s [OPTION...]%s%s\n\n", verb->name, *verb->usage ? " " : "",
           verb->usage);
    print_line(PLAIN, "%s. %s", verb->summary, verb->details);
    options_print(verb->takes);
    printf("\nExample:\n  tunectl %s\n", verb->example);
    return 0;
}

static int verb_find(const Arguments *arguments, const Verb **ret) {
    const char *name = arguments->verb;
    Phrase names = {""};

    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcmp(verbs[i].name, name) == 0) {
            *ret = &verbs[i];
            return 0;
        }
        phrase_add(&names, " ", "%s", verbs[i].name);
    }
    if (arguments->option[OPTION_TUNE] || strchr(name, '/'))
        return fail(EINVAL, "unknown verb \"%s\"; to run a program, use `tunectl run%s -- COMMAND`",
                    name, arguments->option[OPTION_TUNE] ? " --tune" : "");
    return fail(EINVAL, "unknown verb \"%s\"; see tunectl --help, or use one of\n  %s", name,
                names.text);
}

static int operand_refuse(const Verb *verb, const char *operand) {
    Phrase advice = phrase("see tunectl %s --help", verb->name);

    if (verb->run == verb_report || verb->run == verb_export)
        advice = phrase("to write a file, use `tunectl %s > FILE`", verb->name);
    else if (verb->takes & TAKES(PATTERN) && !verb->most_operands)
        advice = phrase("to pick one name, use `tunectl %s --pattern NAME`", verb->name);
    return fail(EINVAL, "unexpected argument \"%s\"; %s", operand, advice.text);
}

static bool is_source_file(const char *name) {
    const char *dot = strrchr(name, '.');

    return dot && strcasecmp(dot, ".cl") == 0;
}

/* Beside --shape, a name is the problem's pattern or the file of its kernel. */
static int name_take(const Verb *verb, Arguments *arguments) {
    bool needs_problem = verb->run == verb_tune || verb->run == verb_query;
    const char *name = arguments->n_operands ? arguments->operands[0] : NULL;

    if (!name && !needs_problem && !arguments->option[OPTION_SHAPE])
        return fail(
            EINVAL,
            "%s needs a name that `tunectl show` lists, or --shape such as --shape 1920x1080",
            verb->name);
    if (!name)
        return 0;
    if (!arguments->option[OPTION_SHAPE] && !needs_problem)
        return arguments_allow(arguments, TAKES(ALL),
                               phrase("%s NAME without --shape", verb->name).text);
    if (arguments->option[OPTION_RECORDING] ||
        (needs_problem && !name[strspn(name, "0123456789xX")]))
        return fail(EINVAL, "unexpected argument \"%s\"%s", name,
                    arguments->option[OPTION_RECORDING] ? " beside --recording"
                                                        : "; a shape is written --shape 1920x1080");
    if (!arguments->option[OPTION_SHAPE])
        return fail(EINVAL,
                    "%s needs --shape, such as --shape 1920x1080; to tune a program, use "
                    "`tunectl run --tune -- COMMAND`",
                    verb->name);

    /* A workload's name may end like a file's. */
    bool is_file = is_source_file(name) && (needs_problem || access(name, F_OK) == 0);
    Option option = is_file ? OPTION_KERNEL : OPTION_PATTERN;
    if (arguments->option[option])
        return fail(EINVAL, "give either \"%s\" or %s", name, option_rows[option].name);
    arguments->option[option] = name;
    arguments->n_operands = 0;
    return 0;
}

static int verb_call(Arguments *arguments) {
    const Verb *verb;

    if (arguments->option[OPTION_VERSION] ||
        (arguments->verb && strcmp(arguments->verb, "version") == 0)) {
        puts("tunectl " VERSION);
        return 0;
    }
    if (arguments->verb && strcmp(arguments->verb, "help") == 0) {
        arguments->verb = arguments->operands[0];
        arguments->option[OPTION_HELP] = "";
    }
    if (!arguments->verb)
        return arguments->option[OPTION_HELP]
                   ? help_print()
                   : fail(EINVAL, "name a verb, such as run, show or tune; see tunectl --help");
    TRY(verb_find(arguments, &verb));
    if (arguments->option[OPTION_HELP])
        return verb_help_print(verb);
    TRY(arguments_allow(arguments, verb->takes, verb->name));
    if (arguments->n_operands > verb->most_operands)
        return operand_refuse(verb, arguments->operands[verb->most_operands]);
    if (arguments->n_operands < verb->least_operands)
        return fail(EINVAL, "an argument is missing: tunectl %s %s", verb->name, verb->usage);
    if (verb->takes & TAKES(SHAPE) && verb->most_operands)
        TRY(name_take(verb, arguments));

    /* An export may come from another machine, whose devices we cannot list. */
    CLEANUP(free)
    char *device = verb->run == verb_diff || verb->run == verb_import
                       ? NULL
                       : inventory_name_of_kind(arguments);
    if (device)
        arguments->option[OPTION_DEVICE] = device;
    return verb->run(arguments);
}

/* Otherwise a reply that does not fit in memory would look malformed. */
static void *json_allocate(size_t size) {
    return allocated(malloc(size));
}

int main(int argc, char **argv) {
    CLEANUP(arguments) Arguments arguments = {0};

    /* Names are UTF-8 on the wire, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    json_set_alloc_funcs(json_allocate, free);
    int result = arguments_parse(argc, argv, &arguments);
    if (result == 0)
        result = verb_call(&arguments);
    if (result >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        result = fail(EIO, "cannot write the output: %s", strerror(errno));
    if (result < 0)
        print_notice("%s", failure());
    private_daemon_leave(now_ns() + DAEMON_STOP_NS);
    if (result > EXIT_BY_SIGNAL)
        exit_by_signal(result - EXIT_BY_SIGNAL);
    if (result >= 0)
        return result;
    if (result == -EINVAL || (result == -ENODEV && arguments.option[OPTION_DEVICE]))
        return EXIT_WRONG_CALL;
    return result == -EBUSY ? EXIT_BUSY : EXIT_FAILURE;
}

#include "client/tunectl/options/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

const OptionRow option_rows[OPTION_COUNT] = {
    [OPTION_SHAPE] = {"--shape", "WxH", "1 to 4 extents, fastest axis first"},
    [OPTION_PATTERN] = {"--pattern", "NAME", "a built-in access pattern or your own workload"},
    [OPTION_TYPE] = {"--type", "TYPE",
                     "u8 to u64, i8 to i64, f16, f32 (default) or f64; u8x3 also sets --channels"},
    [OPTION_CHANNELS] = {"--channels", "N", "values per pixel, 1 (default) to 32"},
    [OPTION_STORAGE] = {"--storage", "LIST",
                        "accept only these of buffer, image, image_buffer, image_from_buffer"},
    [OPTION_ORDER] = {"--order", "LIST", "accept only these of interleaved, padded, planar"},
    [OPTION_VECTOR_WIDTH] = {"--vector-width", "LIST", "accept only these of 1, 2, 4, 8, 16"},
    [OPTION_MAX_PADDING] = {"--max-padding", "PERCENT", "cap the memory overhead; 0 means tight"},
    [OPTION_FEATURES] =
        {"--features", "LIST",
         "all, none, or some of generated_kernels, channel_blocks, tiles, swapped_axes"},
    [OPTION_PIN] = {"--pin", "LIST",
                    "hold these arrays to your own layout: src, dst=planar, mask=image"},
    [OPTION_PASSES] = {"--passes", "N", "minimise the time of N passes plus the conversion"},
    [OPTION_KERNEL] = {"--kernel", "FILE.cl",
                       "your own kernel, named by --pattern or after its file"},
    [OPTION_MANIFEST] = {"--manifest", "FILE",
                         "its manifest; by default FILE.json, if that exists"},
    [OPTION_BASELINE] =
        {"--baseline", "PATH[:KERNEL]",
         "its original, to check and time against: a source, a recording or a .json"},
    [OPTION_INCLUDE] = {"-I", "FOLDER", "also look there for the files that it includes"},
    [OPTION_DEFINE] = {"-D", "NAME[=VALUE]", "define a macro for it"},
    [OPTION_TUNE] = {"--tune", NULL, "record the command, then tune its kernels"},
    [OPTION_RECORD] = {"--record", "FOLDER", "record the command, and keep the recording there"},
    [OPTION_RECORD_LIMIT] = {"--record-limit", "SIZE",
                             "the most that a recording may take, such as 8G"},
    [OPTION_CHECK] = {"--check", NULL, "also run the original of each tuned launch, and compare"},
    [OPTION_RECORDING] = {"--recording", "FOLDER", "tune the kernels that run --record left there"},
    [OPTION_TOLERANCE] = {"--tolerance", "RELATIVE",
                          "let floating-point results differ by this much, such as 1e-6"},
    [OPTION_STALE] = {"--stale", NULL, "only results from an earlier driver or kernel source"},
    [OPTION_CATALOGUE] = {"--catalogue", NULL, "add the standard catalogue of problems"},
    [OPTION_DRY_RUN] = {"--dry-run", NULL, "list the problems and measure nothing"},
    [OPTION_EFFORT] = {"--effort", "LEVEL", "quick, normal or exhaustive"},
    [OPTION_BUDGET] = {"--budget", "TIME", "stop searching after 500ms, 30s, 10m, 2h..."},
    [OPTION_ACCEPT_NOISY] = {"--accept-noisy", NULL,
                             "on a busy device, keep the result and label it noisy"},
    [OPTION_ALL] = {"--all", NULL, "all of them"},
    [OPTION_REMOVE] = {"--remove", "NAME[@HASH]", "delete a workload and its results"},
    [OPTION_STORED] = {"--stored", NULL, "draw the stored curves and measure nothing"},
    [OPTION_FORMAT] = {"--format", "FORMAT", "jsonl (default), or t4 for one problem's candidates"},
    [OPTION_WITH_SOURCE] = {"--with-source", NULL,
                            "also store kernel source, which the daemon runs"},
    [OPTION_THRESHOLD] = {"--threshold", "PERCENT", "the slow-down that counts (default 10)"},
    [OPTION_TIMEOUT] = {"--timeout", "TIME", "how long a driver may take to load (default 15s)"},
    [OPTION_DEVICE] = {"--device", "DEVICE", "gpu, cpu, a device's id, or part of its name"},
    [OPTION_USER] = {"--user", NULL, "use your own daemon, never the system's"},
    [OPTION_JSON] = {"--json", NULL, "print JSON"},
    [OPTION_HELP] = {"--help", NULL, "print help"},
    [OPTION_VERSION] = {"--version", NULL, "print the version"},
};

/* getopt_long() gives an option's place in the table plus this, which is above every letter. */
#define FIRST_CODE 256
#define OPERAND_CODE 1

static void list_append(const char **list, const char *item) {
    while (*list)
        list++;
    *list = item;
}

static int option_of_code(int code) {
    return code == 'h'   ? OPTION_HELP
           : code == 'I' ? OPTION_INCLUDE
           : code == 'D' ? OPTION_DEFINE
                         : code - FIRST_CODE;
}

/* Names the option that was probably meant: one that begins alike, or with another number of
 * dashes. */
static int option_refuse(const Arguments *arguments, const char *word, int length) {
    int dashes = (int)strspn(word, "-");

    for (int i = 0; i < OPTION_COUNT && length - dashes > 2; i++)
        if (strncasecmp(option_rows[i].name + 2, word + dashes, (size_t)(length - dashes)) == 0)
            return fail(EINVAL, "unknown option %.*s; did you mean %s?", length, word,
                        option_rows[i].name);
    return fail(EINVAL, "unknown option %.*s; see tunectl %s%s--help", length, word,
                arguments->verb ? arguments->verb : "", arguments->verb ? " " : "");
}

/* `word` is the option as it was typed, and `code` what getopt_long() made of it. */
static int option_take(Arguments *arguments, const char *word, int code, bool value_apart) {
    bool refused = code == '?' || code == ':', is_long = word[1] == '-';
    int option = option_of_code(refused ? optopt : code), length = (int)strcspn(word, "=");

    /* An abbreviation would stop working as soon as another option began the same way. */
    if (option < 0 || (is_long && option_rows[option].name[length]))
        return option_refuse(arguments, word, length);

    const OptionRow *row = &option_rows[option];
    if (!row->value) {
        arguments->option[option] = "";
        return refused ? fail(EINVAL, "%s takes no value", row->name) : 0;
    }
    if (refused || !*optarg || (value_apart && strncmp(optarg, "--", 2) == 0))
        return fail(EINVAL, "%s needs a value: %s %s", row->name, row->name, row->value);
    if (is_long && arguments->option[option])
        return fail(EINVAL, "%s is given twice", row->name);
    if (!is_long) {
        list_append(arguments->compiler_options, row->name);
        list_append(arguments->compiler_options, optarg);
    }
    arguments->option[option] = optarg;
    return 0;
}

static int operand_take(Arguments *arguments, char **word) {
    /* Word processors and web pages make these of two hyphens. */
    if (strncmp(*word, "\u2013", 3) == 0 || strncmp(*word, "\u2014", 3) == 0)
        return fail(EINVAL, "\"%s\" starts with a long dash; type two hyphens: --%s", *word,
                    *word + 3);
    if (!arguments->verb)
        arguments->verb = *word;
    else if (strcmp(arguments->verb, "run") == 0)
        arguments->command = word;
    else if (arguments->n_operands < MAX_OPERANDS)
        arguments->operands[arguments->n_operands++] = *word;
    else
        return fail(EINVAL,
                    "unexpected argument \"%s\"; to run a program, use `tunectl run -- COMMAND`",
                    *word);
    return 0;
}

int arguments_parse(int argc, char **argv, Arguments *ret) {
    struct option known[OPTION_COUNT + 1] = {0}, *next = known;

    *ret = (Arguments){.compiler_options = calloc(2 * (size_t)argc + 1, sizeof(char *))};
    if (!ret->compiler_options)
        return fail_memory();
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_rows[i].name[1] == '-')
            *next++ = (struct option){option_rows[i].name + 2,
                                      option_rows[i].value ? required_argument : no_argument, NULL,
                                      FIRST_CODE + i};
    while (!ret->command) {
        int at = optind, code = getopt_long(argc, argv, "-:hI:D:", known, NULL);

        if (code == -1)
            break;
        TRY(code == OPERAND_CODE ? operand_take(ret, &argv[at])
                                 : option_take(ret, argv[at], code, optind > at + 1));
    }
    for (int i = optind; i < argc && !ret->command; i++)
        TRY(operand_take(ret, &argv[i]));
    return 0;
}

void arguments_at_exit(Arguments *arguments) {
    free(arguments->compiler_options);
}

int arguments_allow(const Arguments *arguments, OptionSet takes, const char *who) {
    for (unsigned i = 0; i < OPTION_COUNT; i++)
        if (arguments->option[i] && !((takes | TAKES_ALWAYS) >> i & 1))
            return fail(EINVAL, "%s does not take %s; see tunectl %s --help", who,
                        option_rows[i].name, arguments->verb);
    return 0;
}

int option_blame(Option option, int result) {
    return result < 0 ? fail(EINVAL, "%s: %s", option_rows[option].name, failure()) : result;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

static bool is_word(const char *text, const char *word) {
    text = skip_spaces(text);
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_spaces(text + strlen(word));
}

int number_parse(const char *text, uint64_t least, uint64_t most, uint64_t *ret) {
    char *end;
    uint64_t value = strtoull(text, &end, 10);

    if (!isdigit((unsigned char)*skip_spaces(text)) || *skip_spaces(end) || value < least ||
        value > most)
        return fail(EINVAL, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text,
                    least, most);
    *ret = value;
    return 0;
}

int option_number(const Arguments *arguments, Option option, uint64_t least, uint64_t most,
                  uint64_t *ret) {
    const char *text = arguments->option[option];

    return text ? option_blame(option, number_parse(text, least, most, ret)) : 0;
}

/* The decimal that `text` starts with, or NaN. */
static double decimal_parse(const char *text, const char **ret_unit) {
    char *end;

    text = skip_spaces(text);
    double value = strtod(text, &end);
    *ret_unit = end;
    return end > text && end == text + strspn(text, "0123456789.") ? value : NAN;
}

int option_percent(const Arguments *arguments, Option option, double *ret) {
    const char *text = arguments->option[option], *unit;

    if (!text)
        return 0;
    double value = decimal_parse(text, &unit);
    if (!(value <= 1e6) || !(is_word(unit, "") || is_word(unit, "%")))
        return option_blame(option, fail(EINVAL, "\"%s\" is not a percentage such as 10", text));
    *ret = value;
    return 0;
}

int option_duration_ms(const Arguments *arguments, Option option, uint64_t *ret) {
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 6e4}, {"min", 6e4}, {"h", 36e5}};
    const char *text = arguments->option[option], *unit;

    if (!text)
        return 0;
    double value = decimal_parse(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double ms = value * units[i].ms;

        if (is_word(unit, units[i].name) && ms >= 1 && ms <= 24 * 36e5) {
            *ret = (uint64_t)round(ms);
            return 0;
        }
    }
    return option_blame(
        option, fail(EINVAL, "\"%s\" is not a time from 1ms to 24h, such as 30s or 10m", text));
}

int option_bytes(const Arguments *arguments, Option option, uint64_t *ret) {
    static const char prefixes[] = "KMGT";
    const char *text = arguments->option[option], *unit;

    if (!text)
        return 0;
    double bytes = decimal_parse(text, &unit);
    unit = skip_spaces(unit);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
        unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
    }
    if (!(bytes >= 1 && bytes <= 0x1p60) || !(is_word(unit, "") || is_word(unit, "B")))
        return option_blame(option, fail(EINVAL, "\"%s\" is not a size such as 500M or 8G", text));
    *ret = (uint64_t)bytes;
    return 0;
}

int option_fraction(const Arguments *arguments, Option option, double *ret) {
    const char *text = arguments->option[option];
    char *unit;

    if (!text)
        return 0;
    double value = strtod(text, &unit);
    if (is_word(unit, "%"))
        value /= 100;
    if (unit == text || !(value >= 0 && value < 1) || !(is_word(unit, "") || is_word(unit, "%")))
        return option_blame(
            option, fail(EINVAL, "\"%s\" is not a fraction from 0 to below 1, such as 1e-6", text));
    *ret = value;
    return 0;
}

int option_choice(const Arguments *arguments, Option option, const Names *names, unsigned *ret) {
    const char *text = arguments->option[option];

    if (!text)
        return 0;
    for (unsigned i = 0; i < names->count; i++)
        if (is_word(text, names->names[i])) {
            *ret = i;
            return 0;
        }
    return option_blame(option, names_find(names, text));
}

/* The command line: options are rows in a table, and each verb names those that it takes. */
#pragma once

#include "schema/model/problem.h"

typedef enum {
    OPTION_SHAPE,
    OPTION_PATTERN,
    OPTION_TYPE,
    OPTION_CHANNELS,
    OPTION_STORAGE,
    OPTION_ORDER,
    OPTION_VECTOR_WIDTH,
    OPTION_MAX_PADDING,
    OPTION_FEATURES,
    OPTION_PIN,
    OPTION_PASSES,
    OPTION_KERNEL,
    OPTION_MANIFEST,
    OPTION_BASELINE,
    OPTION_INCLUDE,
    OPTION_DEFINE,
    OPTION_TUNE,
    OPTION_RECORD,
    OPTION_RECORD_LIMIT,
    OPTION_CHECK,
    OPTION_RECORDING,
    OPTION_TOLERANCE,
    OPTION_STALE,
    OPTION_CATALOGUE,
    OPTION_DRY_RUN,
    OPTION_EFFORT,
    OPTION_BUDGET,
    OPTION_ACCEPT_NOISY,
    OPTION_ALL,
    OPTION_REMOVE,
    OPTION_STORED,
    OPTION_FORMAT,
    OPTION_WITH_SOURCE,
    OPTION_THRESHOLD,
    OPTION_TIMEOUT,
    OPTION_DEVICE,
    OPTION_USER,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} Option;

typedef uint64_t OptionSet;

#define TAKES(name) ((OptionSet)1 << OPTION_##name)
#define TAKES_ALWAYS (TAKES(DEVICE) | TAKES(USER) | TAKES(JSON) | TAKES(HELP) | TAKES(VERSION))
#define TAKES_PROBLEM \
    (TAKES(SHAPE) | TAKES(PATTERN) | TAKES(TYPE) | TAKES(CHANNELS) | TAKES(STORAGE) | \
     TAKES(ORDER) | TAKES(VECTOR_WIDTH) | TAKES(MAX_PADDING) | TAKES(KERNEL) | TAKES(MANIFEST) | \
     TAKES(FEATURES) | TAKES(PIN) | TAKES(INCLUDE) | TAKES(DEFINE))
#define TAKES_EFFORT (TAKES(EFFORT) | TAKES(BUDGET) | TAKES(ACCEPT_NOISY))

typedef struct {
    const char *name;  /* with its dashes; one with a single dash may be repeated */
    const char *value; /* what stands for its value in the help; NULL for a switch */
    const char *help;
} OptionRow;

extern const OptionRow option_rows[OPTION_COUNT];

#define MAX_OPERANDS 2

typedef struct {
    const char *verb;
    const char *operands[MAX_OPERANDS];
    unsigned n_operands;
    const char *option[OPTION_COUNT]; /* NULL if absent, "" for a switch that is set */
    const char **compiler_options;    /* each -I or -D and its value, in order; ended by NULL */
    char **command;                   /* what follows the options of `run` */
} Arguments;

/* Every failure here is -EINVAL with a sentence that names the option. */
int arguments_parse(int argc, char **argv, Arguments *ret);
void arguments_at_exit(Arguments *arguments);

/* Refuses any option outside the TAKES() set. */
int arguments_allow(const Arguments *arguments, OptionSet takes, const char *who);

/* Passes success through. A failure becomes -EINVAL, with the option's name before its sentence. */
int option_blame(Option option, int result);

/* Digits, with spaces around them if you like. */
int number_parse(const char *text, uint64_t least, uint64_t most, uint64_t *ret);

/* These leave *ret alone if the option is absent. */
int option_number(const Arguments *arguments, Option option, uint64_t least, uint64_t most,
                  uint64_t *ret);
int option_percent(const Arguments *arguments, Option option, double *ret);
int option_duration_ms(const Arguments *arguments, Option option, uint64_t *ret);
int option_bytes(const Arguments *arguments, Option option, uint64_t *ret);
int option_fraction(const Arguments *arguments, Option option, double *ret);
int option_choice(const Arguments *arguments, Option option, const Names *names, unsigned *ret);

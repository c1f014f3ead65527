/* Short texts returned by value, and numbers in the units that people expect.
 * `phrase_time(ns).text` lives until the end of the statement. */
#pragma once

#include "schema/base/base.h"

typedef struct {
    char text[512];
} Phrase;

__attribute__((format(printf, 1, 2))) Phrase phrase(const char *format, ...);

/* Appends, after `separator` unless the phrase is empty. */
__attribute__((format(printf, 3, 4))) void phrase_add(Phrase *to, const char *separator,
                                                      const char *format, ...);

Phrase phrase_figure(double value);      /* three digits or more: 1.23, 45.6, 2930 */
Phrase phrase_time(double ns);           /* 183 us */
Phrase phrase_ms(double ns);             /* 0.183 ms, so that times compare at a glance */
Phrase phrase_bytes(double bytes);       /* 7.91 MiB */
Phrase phrase_span(double seconds);      /* 40s, 5m, 3d */
Phrase phrase_age(double unix_seconds);  /* the span since then */
Phrase phrase_date(double unix_seconds); /* 2031-04-09 17:05 UTC */
Phrase phrase_grouped(double count);     /* 1,200 */
Phrase phrase_count(double count, const char *noun); /* 1 result, 1,200 passes */

/* An array of numbers: 1920x1080. */
Phrase phrase_join(const json_t *numbers, const char *separator);

/* The same for a block or a work-group, without a third extent of 1. */
Phrase phrase_extents(const json_t *numbers);

/* Quoted if a shell needs that. */
Phrase phrase_shell_word(const char *word);

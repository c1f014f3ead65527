#include "client/tunectl/print/phrase.h"

#include "client/tunectl/print/reply.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

Phrase phrase(const char *format, ...) {
    Phrase result;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

void phrase_add(Phrase *to, const char *separator, const char *format, ...) {
    Phrase tail;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(tail.text, sizeof tail.text, format, arguments);
    va_end(arguments);
    size_t length = strlen(to->text);
    if (*tail.text)
        snprintf(to->text + length, sizeof to->text - length, "%s%s", length ? separator : "",
                 tail.text);
}

Phrase phrase_figure(double value) {
    return phrase("%.*f", (value < 99.95) + (value < 9.995), value);
}

Phrase phrase_time(double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;

    for (; ns >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    return unit ? phrase("%s %s", phrase_figure(ns).text, units[unit]) : phrase("%.0f ns", ns);
}

Phrase phrase_ms(double ns) {
    int decimals = (ns < 99.95e6) + (ns < 9.995e6);

    for (double least = 0.9995e6; ns > 0 && ns < least && decimals < 6; least /= 10)
        decimals++;
    return phrase("%.*f ms", decimals, ns / 1e6);
}

Phrase phrase_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    if (bytes == floor(bytes))
        return phrase("%.0f %s", bytes, units[unit]);
    return phrase("%s %s", phrase_figure(bytes).text, units[unit]);
}

Phrase phrase_span(double seconds) {
    if (seconds < 100)
        return phrase("%.0fs", fmax(seconds, 0));
    if (seconds < 100 * 60)
        return phrase("%.0fm", seconds / 60);
    if (seconds < 48 * 3600)
        return phrase("%.0fh", seconds / 3600);
    return phrase("%.0fd", seconds / 86400);
}

Phrase phrase_age(double unix_seconds) {
    return phrase_span((double)time(NULL) - unix_seconds);
}

Phrase phrase_date(double unix_seconds) {
    time_t when = (time_t)unix_seconds;
    struct tm fields;
    Phrase result = {""};

    if (gmtime_r(&when, &fields))
        strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M UTC", &fields);
    return result;
}

Phrase phrase_grouped(double count) {
    Phrase digits = phrase("%.0f", count), result = {""};

    for (const char *rest = digits.text; *rest;) {
        int length = (int)(strlen(rest) - 1) % 3 + 1;

        phrase_add(&result, ",", "%.*s", length, rest);
        rest += length;
    }
    return result;
}

Phrase phrase_count(double count, const char *noun) {
    const char *plural = strchr("sh", noun[strlen(noun) - 1]) ? "es" : "s";

    return phrase("%s %s%s", phrase_grouped(count).text, noun, count == 1 ? "" : plural);
}

Phrase phrase_join(const json_t *numbers, const char *separator) {
    Phrase result = {""};

    EACH (number, numbers)
        phrase_add(&result, separator, "%.0f", json_number_value(number));
    return result;
}

Phrase phrase_extents(const json_t *numbers) {
    json_auto_t *shown = json_deep_copy(numbers);

    if (json_integer_value(json_array_get(shown, 2)) == 1)
        json_array_remove(shown, 2);
    return phrase_join(shown, "x");
}

Phrase phrase_shell_word(const char *word) {
    Phrase quoted = phrase("'");

    if (!strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]`{|}~"))
        return phrase("%s", word);
    for (; *word; word++)
        phrase_add(&quoted, "", *word == '\'' ? "'\\%c'" : "%c", *word);
    phrase_add(&quoted, "", "'");
    return quoted;
}

#include "client/tunectl/print/curve.h"

#include "client/tunectl/print/reply.h"

#include <math.h>

double point_gb_per_second(const json_t *point) {
    return number_at(point, "bytesPerSecond") / 1e9;
}

const json_t *curve_extreme(const json_t *curve, bool fastest) {
    const json_t *found = NULL;

    EACH (point, child_at(curve, "points"))
        if (!found ||
            (point_gb_per_second(point) - point_gb_per_second(found)) * (fastest ? 1 : -1) > 0)
            found = point;
    return found;
}

Phrase point_label(const json_t *point) {
    static const char *const suffixes[] = {"", "K", "M", "G"};
    double x = number_at(point, "x");
    size_t suffix = 0;

    for (; x >= (suffix ? 1024 : 10000) && fmod(x, 1024) == 0 && suffix + 1 < COUNT_OF(suffixes);
         suffix++)
        x /= 1024;
    return phrase("%.0f%s", x, suffixes[suffix]);
}

Phrase curve_summary(const json_t *curve) {
    const json_t *best = curve_extreme(curve, true), *worst = curve_extreme(curve, false);

    return phrase("best %s GB/s at %s, worst %s GB/s at %s",
                  phrase_figure(point_gb_per_second(best)).text, point_label(best).text,
                  phrase_figure(point_gb_per_second(worst)).text, point_label(worst).text);
}

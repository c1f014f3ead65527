#include "tuner/search/statistics.h"

#include <assert.h>
#include <math.h>

/* Turns a median absolute deviation into the standard deviation of normal noise. */
#define DEVIATIONS_PER_MAD 1.4826

/* Times the least sample. Noise of 40% either way stays below it. */
#define INTERRUPTED 2.5

typedef struct {
    size_t n;
    double sorted[MAX_SERIES];
} Series;

static int double_compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void series_sort(Series *series) {
    qsort(series->sorted, series->n, sizeof(double), double_compare);
}

/* The logarithms of a[i] / b[i], or of a[i] if `b` is NULL. */
static Series series_of_logs(const uint64_t *a, const uint64_t *b, size_t n) {
    Series series = {.n = n};

    assert(n > 0 && n <= MAX_SERIES);
    for (size_t i = 0; i < n; i++)
        series.sorted[i] = log((double)a[i] / (b ? (double)b[i] : 1));
    series_sort(&series);
    return series;
}

static double series_median(const Series *series) {
    return (series->sorted[(series->n - 1) / 2] + series->sorted[series->n / 2]) / 2;
}

/* How many are left out at each end. Rounding up lets three samples survive one outlier. */
static size_t series_cut(const Series *series) {
    return (series->n + 2) / 5;
}

static double series_trimmed_mean(const Series *series) {
    size_t cut = series_cut(series);
    double sum = 0;

    for (size_t i = cut; i < series->n - cut; i++)
        sum += series->sorted[i];
    return sum / (double)(series->n - 2 * cut);
}

/* Student's t at 97.5%: the first values, then a fit that is within 1%. */
static double student_t(size_t freedom) {
    static const double first[] = {12.706, 4.303, 3.182, 2.776};

    return freedom <= COUNT_OF(first) ? first[freedom - 1] : 1.96 + 2.4 / ((double)freedom - 1);
}

/* Half the interval of the trimmed mean, from the winsorised variance (Tukey and McLaughlin). */
static double series_margin(const Series *series) {
    size_t n = series->n, cut = n > 3 ? series_cut(series) : 0, kept = n - 2 * cut;
    double sum = 0, squares = 0;

    if (kept < 2)
        return 0;
    for (size_t i = 0; i < n; i++) {
        double value = series->sorted[MIN(MAX(i, cut), n - 1 - cut)] - series->sorted[cut];
        sum += value;
        squares += value * value;
    }
    double scatter = fmax(0, squares - sum * sum / (double)n);
    return student_t(kept - 1) * sqrt(scatter / (double)(kept * (kept - 1)));
}

/* The interval holds both `value` and the series' own middle, which may differ a little. */
static Estimate estimate_around(double value, const Series *logs) {
    double factor = exp(series_margin(logs)), middle = exp(series_trimmed_mean(logs));

    return (Estimate){value, fmin(value, middle) / factor, fmax(value, middle) * factor};
}

Estimate estimate_time(const uint64_t *ns, size_t n) {
    Series logs = series_of_logs(ns, NULL, n);

    return estimate_around(exp(series_trimmed_mean(&logs)), &logs);
}

Estimate estimate_ratio(const uint64_t *a, const uint64_t *b, size_t n) {
    Series logs = series_of_logs(a, b, n);

    return estimate_around(estimate_time(a, n).value / estimate_time(b, n).value, &logs);
}

double undisturbed_time(const uint64_t *ns, size_t n) {
    Series logs = series_of_logs(ns, NULL, n);

    while (logs.sorted[logs.n - 1] > logs.sorted[0] + log(INTERRUPTED))
        logs.n--;
    /* Of two that disagree, the slower is the one in doubt. */
    return exp(logs.n == 2 ? logs.sorted[0] : series_trimmed_mean(&logs));
}

double relative_spread(const uint64_t *ns, size_t n) {
    Series logs = series_of_logs(ns, NULL, n);
    double middle = series_median(&logs);

    for (size_t i = 0; i < n; i++)
        logs.sorted[i] = fabs(logs.sorted[i] - middle);
    series_sort(&logs);
    return DEVIATIONS_PER_MAD * series_median(&logs);
}

uint64_t quantile(const uint64_t *ns, size_t n, double share) {
    Series logs = series_of_logs(ns, NULL, n);

    return (uint64_t)llround(exp(logs.sorted[(size_t)(share * (double)(n - 1))]));
}

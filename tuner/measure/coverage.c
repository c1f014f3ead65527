#include "tuner/measure/coverage.h"

#include <math.h>

/* The absolute tolerance of an answer, as a share of how large its channel's values are. */
#define SHARE_OF_SIZE 1e-5

/* Further data is there to find wrong pixels, and may be worse conditioned than the usual. */
#define FURTHER_RELATIVE 1e-4

/* Fewer pixels can all be alike by chance. */
#define LEAST_TEXTURED_PIXELS 64

static int size_compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The size that `share` of a channel's finite, non-zero values stay under. */
static double channel_size(const Sample *sample, unsigned channel, double share, double *sizes) {
    size_t n = 0;

    for (size_t i = 0; i < sample->n_pixels; i++) {
        double size = fabs(sample->values[i * sample->format.channels + channel]);

        if (isfinite(size) && size > 0)
            sizes[n++] = size;
    }
    qsort(sizes, n, sizeof *sizes, size_compare);
    return n > 0 ? sizes[(size_t)(share * (double)(n - 1))] : 0;
}

int tolerance_fit(const Workload *workload, const Sample *sample, bool further, Tolerance *ret) {
    CLEANUP(free) double *sizes = calloc(sample->n_pixels, sizeof *sizes);
    double relative = workload->relative_tolerance, absolute = workload->absolute_tolerance;
    bool given = workload->absolute_tolerance_given;

    *ret = (Tolerance){0};
    if (!sizes)
        return fail_memory();
    if (!type_is_float(sample->format.type))
        return 0;
    /* The least that rounding can move a half is far above a float's tolerance. */
    if (relative > 0)
        ret->relative = (float)fmax(fmax(relative, further ? FURTHER_RELATIVE : 0),
                                    sample->format.type == TYPE_F16 ? 0x1p-10 : 0);
    for (unsigned c = 0; c < sample->format.channels; c++) {
        double fitted = SHARE_OF_SIZE * channel_size(sample, c, further ? 0.99 : 0.5, sizes);

        if (further && relative > 0)
            ret->absolute[c] = (float)fmax(fitted, given ? absolute : 0);
        else
            ret->absolute[c] = (float)(given ? absolute : fmin(fitted, absolute));
    }
    return 0;
}

/* Whether `a` would fail where `b` is right. */
static bool tells_apart(const Tolerance *tolerance, unsigned channel, double a, double b) {
    if (a == b || (isnan(a) && isnan(b)))
        return false;
    return !isfinite(b) ||
           !(fabs(a - b) <= tolerance->absolute[channel] + tolerance->relative * fabs(b));
}

static bool has_texture(const Sample *sample, const Tolerance *tolerance, unsigned channel) {
    const double *values = sample->values + channel;
    size_t step = sample->format.channels, changes = 0;

    for (size_t i = 1; i < sample->n_pixels; i++)
        changes += tells_apart(tolerance, channel, values[(i - 1) * step], values[i * step]);
    return sample->n_pixels < LEAST_TEXTURED_PIXELS || changes * 200 > sample->n_pixels;
}

static size_t mark_varied(Coverage *coverage, const Sample *sample, const Tolerance *tolerance,
                          unsigned channel) {
    size_t step = sample->format.channels, newly = 0;

    for (size_t i = channel; i < sample->n_pixels * step; i += step) {
        double first = coverage->first.values[i], now = sample->values[i];

        if (!coverage->varied[i] && (tells_apart(tolerance, channel, first, now) ||
                                     tells_apart(&coverage->tolerance, channel, now, first))) {
            coverage->varied[i] = true;
            newly++;
        }
    }
    coverage->n_varied[channel] += newly;
    return newly;
}

int coverage_add(Coverage *coverage, Sample *sample, const Tolerance *tolerance) {
    bool news = false;

    for (unsigned c = 0; c < sample->format.channels; c++) {
        if (!coverage->textured[c] && has_texture(sample, tolerance, c))
            news = coverage->textured[c] = true;
        if (coverage->varied)
            news |= mark_varied(coverage, sample, tolerance, c) * 50 > sample->n_pixels;
    }
    if (coverage->varied) {
        free(TAKE(sample->values));
        return news;
    }
    coverage->first = *sample;
    coverage->tolerance = *tolerance;
    sample->values = NULL;
    coverage->varied = calloc(MAX(sample->n_pixels * sample->format.channels, 1), sizeof(bool));
    return coverage->varied ? news : fail_memory();
}

void coverage_clear(Coverage *coverage) {
    free(coverage->first.values);
    free(coverage->varied);
    *coverage = (Coverage){0};
}

double coverage_share(const Coverage *coverage, unsigned channel) {
    if (!coverage->textured[channel])
        return 0;
    return (double)coverage->n_varied[channel] / (double)coverage->first.n_pixels;
}

unsigned coverage_weakest_channel(const Coverage *coverage) {
    unsigned weakest = 0;

    for (unsigned c = 1; c < coverage->first.format.channels; c++)
        if (coverage_share(coverage, c) < coverage_share(coverage, weakest))
            weakest = c;
    return weakest;
}

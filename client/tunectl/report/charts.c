#include "client/tunectl/connect/inventory.h"
#include "client/tunectl/print/curve.h"
#include "client/tunectl/print/describe.h"
#include "client/tunectl/print/reply.h"
#include "client/tunectl/report/page.h"

#include <math.h>

#define RATES_WIDTH 220.0

#define HEAT_WIDTHS 5
#define HEAT_LEFT 78.0
#define HEAT_TOP 20.0
#define CELL_WIDTH 42.0
#define CELL_HEIGHT 22.0

#define PLOT_LEFT 44.0
#define PLOT_WIDTH 290.0
#define PLOT_TOP 10.0
#define PLOT_HEIGHT 140.0
#define PLOT_TICKS 8

void chart_rates(const json_t *timing, double top) {
    double plain = timing_gb_per_second(timing, "plainNs"),
           winner = timing_gb_per_second(timing, "timeNs");
    double ceiling = timing_gb_per_second(timing, "ceilingNs"), scale = (RATES_WIDTH - 2) / top;

    html("<svg class='rates' role='img' viewBox='0 0 %.0f 22'><title>winner %s, plain %s, ceiling "
         "%s GB/s</title>",
         RATES_WIDTH, phrase_figure(winner).text, phrase_figure(plain).text,
         phrase_figure(ceiling).text);
    html("<rect class='winner' y='2' height='11' rx='2' width='%.1f'/>", winner * scale);
    html("<rect class='plain' y='15' height='5' rx='2' width='%.1f'/>", plain * scale);
    if (ceiling > 0)
        html("<rect class='ceiling' height='22' width='2' x='%.1f'/>", ceiling * scale);
    html("</svg>");
}

/* Tight, then aligned, then off a power of two. */
static int pitches_compare(const void *a, const void *b) {
    const char *first = json_string_value(*(json_t *const *)a),
               *second = json_string_value(*(json_t *const *)b);
    int tight = (strcmp(second, "tight") == 0) - (strcmp(first, "tight") == 0);

    return tight ? tight : strverscmp(first, second);
}

/* Where a recipe's kernels or arrays differ, the first ones place it. */
static Phrase recipe_pitch(const json_t *recipe) {
    json_auto_t *first =
        json_pack("{s:[O*]}", "arrays", json_array_get(child_at(recipe, "arrays"), 0));

    return describe_aspect(first, ASPECT_PITCH);
}

static double recipe_width(const json_t *recipe) {
    return MAX(number_at(json_array_get(child_at(recipe, "kernels"), 0), "vectorWidth"), 1);
}

static void cell_draw(const json_t *result, const json_t *row, double width, double fastest_ns,
                      double y) {
    double x = HEAT_LEFT + log2(width) * CELL_WIDTH;
    const json_t *best = NULL;
    bool won = false;

    EACH (candidate, row) {
        if (recipe_width(child_at(candidate, "recipe")) != width)
            continue;
        won |= same_at(candidate, result, "recipe");
        if (!best || number_at(candidate, "timeNs") < number_at(best, "timeNs"))
            best = candidate;
    }
    double share = best ? fastest_ns / number_at(best, "timeNs") : 0;

    html("<g class='cell%s%s'>", !best ? " untried" : share > 0.8 ? " hot" : "", won ? " won" : "");
    if (best)
        html("<title>%s: %s</title>",
             describe_recipe(child_at(best, "recipe"), child_at(result, "problem")).text,
             phrase_time(number_at(best, "timeNs")).text);
    html("<rect x='%.0f' y='%.0f' width='%.0f' height='%.0f' rx='3' fill-opacity='%.2f'/>", x + 1,
         y + 1, CELL_WIDTH - 2, CELL_HEIGHT - 2,
         share > 0.8 ? 2 * share - 1 : 0.08 + 0.55 * share * share);
    if (best)
        html("<text x='%.0f' y='%.0f'>%.0f</text>", x + CELL_WIDTH / 2, y + 15, 100 * share);
    html("</g>");
}

void chart_keep_drawn_candidates(json_t *result) {
    json_auto_t *best = json_object();
    json_t *kept = json_array(), *fastest;
    const char *key;

    EACH (candidate, child_at(result, "candidates")) {
        const json_t *recipe = child_at(candidate, "recipe");
        Phrase cell = phrase("%s %.0f", recipe_pitch(recipe).text, recipe_width(recipe));
        const json_t *rival = json_object_get(best, cell.text);

        if (!text_is(candidate, "outcome", "timed") || number_at(candidate, "timeNs") == 0)
            continue;
        if (same_at(candidate, result, "recipe"))
            json_array_append(kept, candidate);
        else if (!rival || number_at(candidate, "timeNs") < number_at(rival, "timeNs"))
            json_object_set(best, cell.text, candidate);
    }
    json_object_foreach (best, key, fastest)
        json_array_append(kept, fastest);
    json_object_set_new(result, "candidates", kept);
}

void chart_heat_map(const json_t *result) {
    json_auto_t *rows = json_object(), *pitches = json_array();
    double fastest_ns = INFINITY;

    EACH (candidate, child_at(result, "candidates")) {
        Phrase pitch = recipe_pitch(child_at(candidate, "recipe"));

        if (!text_is(candidate, "outcome", "timed") || number_at(candidate, "timeNs") == 0)
            continue;
        if (!json_object_get(rows, pitch.text))
            json_array_append_new(pitches, json_string(pitch.text));
        group_append(rows, pitch.text, candidate);
        fastest_ns = fmin(fastest_ns, number_at(candidate, "timeNs"));
    }
    array_sort(pitches, pitches_compare);
    html("<svg class='heat' role='img' aria-label='Speed by pitch and vector width' viewBox='0 0 "
         "%.0f %.0f'>",
         HEAT_LEFT + HEAT_WIDTHS * CELL_WIDTH + 1,
         HEAT_TOP + (double)json_array_size(pitches) * CELL_HEIGHT + 1);
    html("<text class='side' x='%.0f' y='13'>width</text>", HEAT_LEFT - 6);
    for (int i = 0; i < HEAT_WIDTHS; i++)
        html("<text class='tick' x='%.0f' y='13'>%.0f</text>", HEAT_LEFT + (i + 0.5) * CELL_WIDTH,
             exp2(i));
    EACH (pitch, pitches) {
        double y = HEAT_TOP + (double)pitch_index * CELL_HEIGHT;

        html("<text class='side' x='%.0f' y='%.0f'>%s</text>", HEAT_LEFT - 6, y + 15,
             json_string_value(pitch));
        for (int i = 0; i < HEAT_WIDTHS; i++)
            cell_draw(result, json_object_get(rows, json_string_value(pitch)), exp2(i), fastest_ns,
                      y);
    }
    html("</svg>");
}

/* 1, 2 or 5 times a power of ten, such that five steps reach `top`. */
static double grid_step(double top) {
    double decade = pow(10, floor(log10(top / 5))), ratio = top / 5 / decade;

    return decade * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1);
}

static double point_x(const json_t *points, size_t index) {
    return PLOT_LEFT + PLOT_WIDTH * ((double)index + 0.5) / (double)json_array_size(points);
}

static double rate_y(double rate, double top) {
    return PLOT_TOP + PLOT_HEIGHT * (1 - rate / top);
}

void chart_curve(const json_t *curve) {
    const json_t *points = child_at(curve, "points");
    double best = fmax(point_gb_per_second(curve_extreme(curve, true)), 1e-3),
           step = grid_step(best);
    int steps = (int)ceil(best / step);
    double top = steps * step, bottom = rate_y(0, top);

    html("<svg class='curve' role='img' aria-label='%s' viewBox='0 0 %.0f %.0f'>",
         text_at(curve, "title"), PLOT_LEFT + PLOT_WIDTH + 12, bottom + 36);
    for (int i = 0; i <= steps; i++)
        html("<path class='grid' d='M%.0f %.1fh%.0f'/><text class='side' x='%.0f' "
             "y='%.1f'>%s</text>",
             PLOT_LEFT, rate_y(i * step, top), PLOT_WIDTH, PLOT_LEFT - 6, rate_y(i * step, top) + 4,
             phrase("%g", i * step).text);
    html("<polyline points='");
    EACH (point, points)
        html("%.1f,%.1f ", point_x(points, point_index), rate_y(point_gb_per_second(point), top));
    html("'/>");
    EACH (point, points) {
        html("<circle r='3' cx='%.1f' cy='%.1f'><title>%s %s: %s GB/s</title></circle>",
             point_x(points, point_index), rate_y(point_gb_per_second(point), top),
             point_label(point).text, text_at(curve, "xUnit"),
             phrase_figure(point_gb_per_second(point)).text);
        if (point_index % divide_up(json_array_size(points), PLOT_TICKS) == 0)
            html("<text class='tick' x='%.1f' y='%.0f'>%s</text>", point_x(points, point_index),
                 bottom + 16, point_label(point).text);
    }
    html("<text class='tick' x='%.0f' y='%.0f'>%s</text></svg>", PLOT_LEFT + PLOT_WIDTH / 2,
         bottom + 32, text_at(curve, "xUnit"));
}

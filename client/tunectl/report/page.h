/* The report's parts. Each writes HTML to stdout. */
#pragma once

#include "schema/base/base.h"

/* The most results of one device that the page lists. */
#define PAGE_MAX_RESULTS 200

void page_start(void);
void page_end(size_t n_devices);

/* `device` also has the `results` and `changes` to list, and `count`, `ties`, `meanGain` and
 * `bestGain` of all its results. */
void page_add_device(const json_t *device, unsigned copies, const json_t *inventory);

/* As printf, with every %s escaped. The only other conversions are %% and %.0f to %.9f. */
__attribute__((format(printf, 1, 2))) void html(const char *markup, ...);

/* Plain, winner and ceiling of a Timing, on a scale that ends at `top` GB/s. */
void chart_rates(const json_t *timing, double top);

/* A Result's candidates by pitch and vector width. */
void chart_heat_map(const json_t *result);

/* Drops the candidates that the heat map does not show, which are most of a result's size. */
void chart_keep_drawn_candidates(json_t *result);

void chart_curve(const json_t *curve);

/* The files of this folder that are embedded at build time. */
const char *report_file(const char *name);

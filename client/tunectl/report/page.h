/* The report's parts. Each writes HTML to stdout. */
#pragma once

#include "schema/base/base.h"

/* The whole page, from {devices, results, probes, changes}. */
void page_write(const json_t *report);

/* As printf, with every %s escaped. The only other conversions are %% and %.0f to %.9f. */
__attribute__((format(printf, 1, 2))) void html(const char *markup, ...);

/* Plain, winner and ceiling of a Timing, on a scale that ends at `top` GB/s. */
void chart_rates(const json_t *timing, double top);

/* A Result's candidates by pitch and vector width. */
void chart_heat_map(const json_t *result);

void chart_curve(const json_t *curve);

/* The files of this folder that are embedded at build time. */
const char *report_file(const char *name);

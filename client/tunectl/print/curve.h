/* What the terminal and the report both need of the Varlink type Curve. */
#pragma once

#include "client/tunectl/print/phrase.h"

double point_gb_per_second(const json_t *point);

/* The fastest or the slowest point; NULL if there is none. */
const json_t *curve_extreme(const json_t *curve, bool fastest);

/* A point's place on the x axis, short enough for a tick: 48, 8320, 64K, 16M. */
Phrase point_label(const json_t *point);

/* "best 31.2 GB/s at 64 bytes, worst 12.0 GB/s at 4 bytes" */
Phrase curve_summary(const json_t *curve);

/* The Meter of a real device. */
#pragma once

#include "tuner/compile/programs.h"
#include "tuner/search/meter.h"
#include "tuner/search/request.h"
#include "tuner/worker/session.h"

/* It keeps buffers from one tune to the next, and borrows the programs. */
typedef struct Gauge Gauge;

int gauge_new(const Session *session, Programs *programs, Gauge **ret);
void gauge_free(Gauge *gauge);

/* The meter serves this request until gauge_end(), which must follow even a failure. */
int gauge_begin(Gauge *gauge, const Request *request, Meter *ret);
void gauge_end(Gauge *gauge);

/* The layer's settings, and all that it tells the user. */
#pragma once

#include "client/layer/base/shared_report.h"

typedef struct {
    const char *recording;      /* its folder; NULL: apply the winners */
    const char *socket;         /* the only daemon to ask, or NULL */
    const char *private_socket; /* may be NULL */
    bool check, log;
} Settings;

extern Settings settings;

/* tunectl's, or else one that nobody reads. */
extern SharedReport *report;

/* Reads the environment. Call it once. */
void report_open(void);

void report_kernel(uint64_t key, bool tuned);

/* A sentence for the user, once: through tunectl, or on standard error if they asked for it. */
__attribute__((format(printf, 1, 2))) void report_message(const char *format, ...);

/* A line on standard error, only with LOG_VARIABLE. */
__attribute__((format(printf, 1, 2))) void report_log(const char *format, ...);

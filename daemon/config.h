/* The settings that SIGHUP reloads. */
#pragma once

#include "schema/model/problem.h"

#define SYSTEM_CONFIG "/etc/layouttune/config.json"
#define SYSTEM_DROP_INS "/etc/layouttune/results.d"
#define SYSTEM_DATABASE "/var/lib/layouttune/results.db"

typedef enum { POLICY_AUTO, POLICY_MANUAL, POLICY_COUNT } Policy;

extern const Names policy_names;

/* A year, which no sum or unit conversion overflows. */
#define MAX_DURATION_MS UINT64_C(31536000000)

typedef struct {
    json_t *json; /* owns what the pointers below lead to */
    unsigned policy, effort;
    json_t *catalogue;       /* checked Problems; NULL for the standard catalogue */
    json_t *ignored_devices; /* strings; may be NULL */
    uint64_t memory_budget_bytes, time_budget_ms; /* 0: the worker's own */
    uint64_t worker_silence_ms, scan_deadline_ms;
    const char *drop_in_folder; /* may be NULL */
    bool drop_in_source, tune_displays;
} Config;

/* What holds where the file is silent. */
Config config_defaults(bool system);

/* Reads the file over `config`. A failure reads "path:line: cause"; a missing file is -ENOENT,
 * and one that is out of reach -EACCES or -ENOTDIR. Clear the config afterwards in any case. */
int config_read(const char *path, Config *config);
void config_clear(Config *config);

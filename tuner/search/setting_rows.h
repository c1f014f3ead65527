/* The table behind settings.h. */
#pragma once

#include "tuner/search/settings.h"

/* A row has one setter. One that returns false has changed nothing. */
typedef struct {
    unsigned values, brief_values;
    bool (*set_array)(const Space *space, unsigned array, unsigned value, ArrayRecipe *recipe);
    bool (*set_kernel)(const Space *space, unsigned kernel, unsigned value, KernelRecipe *recipe);
    bool (*set_pass)(unsigned value, Recipe *recipe);
} SettingRow;

/* A setting has a row in one of the two. */
extern const SettingRow array_settings[SETTING_COUNT], kernel_settings[SETTING_COUNT];

static inline const Workload *workload_of(const Space *space) {
    return space->request->workload;
}

static inline const Format *format_of(const Space *space, unsigned array) {
    return &space->plain.layouts[array].format;
}

static inline bool on_cpu(const Space *space) {
    return space->request->device->kind == DEVICE_CPU;
}

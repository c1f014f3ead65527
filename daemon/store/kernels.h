/* The results of ordinary kernels: one for each model, driver and case. */
#pragma once

#include "daemon/store/store.h"
#include "schema/ordinary/kernel_result.h"

typedef struct {
    int64_t id;
    char model[HASH_TEXT_SIZE], driver[HASH_TEXT_SIZE];
    char program[HASH_TEXT_SIZE], case_key[HASH_TEXT_SIZE];
    unsigned rewriter;
} KernelRow;

/* Checks and keeps a worker's KernelResult. With no `recording`, the case keeps the one it had. */
int store_put_kernel(Store *store, json_t *result, const char *recording);

/* The first row with a greater id; 0 if there is none. `name` may be NULL. */
int store_kernel_after(Store *store, int64_t id, const char *name, KernelRow *ret);
int store_program_kernel_after(Store *store, int64_t id, const char *model, const char *program,
                               KernelRow *ret);

/* Whether it is the row that stands for its case under `driver`: that driver's, else the newest. */
int store_kernel_stands(Store *store, const KernelRow *row, const char *driver);

enum { WITH_DETAILS = 1 << 0, WITH_RECORDING = 1 << 1 };

/* Adds the KernelResult's JSON without its closing brace. */
int store_print_kernel(Store *store, int64_t id, unsigned parts, Text *text);

/* Returns how many results it removed, or -ENOENT. `program` may be NULL. */
int store_remove_kernels(Store *store, const char *name, const char *program);

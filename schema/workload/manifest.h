/* Reads a workload's manifest; manifest.schema.json describes the same format. */
#pragma once

#include "schema/workload/workload.h"

/* Applies workload->manifest to what source_scan() found. Errors start with "file:line: ". */
int manifest_read(Workload *workload, const char *file);

/* "border" and "borderValue", as an array has them in a manifest and in an answer. */
int border_from_json(const json_t *json, WorkloadArray *array);

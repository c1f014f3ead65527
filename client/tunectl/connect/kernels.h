/* Ordinary kernels: finding their results by name, and tuning a recording. */
#pragma once

#include "client/tunectl/connect/daemons.h"

/* The KernelResults, with steps and candidates, that NAME or NAME@CASE stands for on the devices
 * that --device names. The one that matters most comes first. The array may be empty. */
int kernels_find(const Arguments *arguments, const char *name, json_t **ret);

/* The same for a listing, without steps and candidates: by --pattern and --stale, on the
 * inventory's devices, in the order of their names. Without `whole`, only what tables show. */
int kernels_list(const Arguments *arguments, const json_t *inventory, bool whole, json_t **ret);

/* For a name that neither a kernel nor a workload has. */
int fail_unknown_name(const char *name);

/* TuneRecording's parameters, but for the folder. */
int kernels_request_new(const Arguments *arguments, json_t **ret);

/* Appends each KernelResult to `kernels`, even if the call fails part-way. With `keep`, the
 * results name the folder, so that retune finds it. */
int kernels_tune(Connection *daemon, json_t *request, const char *folder, bool keep,
                 json_t *kernels);

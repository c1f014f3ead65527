/* The Varlink methods. dispatch.c says who may call each, and what it waits for. */
#pragma once

#include "daemon/daemon.h"

/* The server's CallHandler; `data` is the Daemon. */
int methods_handle(void *data, Call *call, const char *text, size_t size);

/* Each follows CallHandler's contract. `parameters` may be NULL, and lasts only for the call. */
typedef int Method(Daemon *daemon, Call *call, json_t *parameters);

Method method_get_info, method_get_interface_description;
Method method_list_devices, method_rescan;
Method method_query, method_get_result;
Method method_tune, method_run_probe, method_retune;
Method method_list_results, method_list_probes, method_export, method_import;
Method method_list_workloads, method_remove_workload;
Method method_tune_recording, method_query_kernels, method_list_kernels, method_remove_kernels;
Method method_get_status, method_cancel;

/* Whether a scan that began after the call arrived is over. If not, the call has to wait. */
bool call_has_rescanned(Daemon *daemon, Call *call);

/* The device that the call means, for launching kernels. Returns 0 if the call is now waiting. */
int call_select_device(Daemon *daemon, Call *call, const json_t *parameters, const Device **ret);

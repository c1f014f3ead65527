/* The database. Every call but import_commit() belongs to one thread. Reads never wait; each write
 * is one durable transaction, and fails with -EROFS and a sentence that names the file.
 * JSON arguments are borrowed, and JSON results are the caller's. */
#pragma once

#include "schema/model/device.h"
#include "schema/workload/workload.h"

typedef struct Store Store;

/* Checking every page at the start takes about a millisecond for each megabyte. Without it, damage
 * shows when it is read, and the next start checks. */
typedef enum { CHECK_ALWAYS, CHECK_IF_QUICK } PageCheck;

/* The folder must exist. Refuses a foreign or newer file (-EINVAL) and one that another daemon
 * holds (-EBUSY). Sets a damaged one aside. One that cannot be written is opened for reading. */
int store_open(const char *path, PageCheck check, Store **ret);
void store_close(Store *store);
DEFINE_CLEANUP(Store *, store_close)

/* For the log and GetStatus: why writes fail, or where a damaged file went. NULL if all is well. */
const char *store_error(const Store *store);

/* Fails as a write would if the store is read-only, so that a job need not run first. */
int store_check_writable(Store *store);

/* Differs after anything that could change an answer. Costs nothing. */
uint64_t store_changes(const Store *store);

/* The reads between these two share one transaction, and so one round of file locks. Nothing may
 * be written meanwhile. */
void store_begin_reads(Store *store);
void store_end_reads(Store *store);

/* Of both kinds. */
uint64_t store_count_results(Store *store);

/* The greatest id of a Result. */
int64_t store_last_id(Store *store);

/* Validate and keep a worker's Result or Probe, in place of any with the same key. */
int store_put_result(Store *store, json_t *result);
int store_put_probe(Store *store, json_t *probe);

/* The Baseline that the problem's standing result was tuned against, or NULL. One for another
 * source is not given. */
int store_load_baseline(Store *store, const Device *device, const Problem *problem, json_t **ret);
int store_put_baseline(Store *store, const Device *device, const Problem *problem,
                       const json_t *baseline);

/* Copies to the device's keys what is stored under its former ones, unless there is something
 * newer. This works on a read-only store too. */
int store_inherit_results(Store *store, const Device *device);

/* A built-in, whatever `hash` is, or a stored source: the name's latest if `hash` is empty.
 * -ENOENT if unknown. The workload is borrowed: it outlives the next WORKLOADS_KEPT - 1 calls. */
#define WORKLOADS_KEPT 32
int store_find_workload(Store *store, const char *name, const char *hash, const Workload **ret);

/* The same for a Varlink WorkloadText, without storing it. If `hash` is what an earlier call gave
 * for this text, it is seldom parsed again; otherwise pass "". */
int store_parse_workload(Store *store, const json_t *text, const char *hash, const Workload **ret);

/* Stores such a text as the latest source of its name. Writes nothing if it is that already. */
int store_put_workload(Store *store, const json_t *text, const char *hash);

/* The replies of ListWorkloads and RemoveWorkload. `hash` may be NULL. */
int store_list_workloads(Store *store, json_t **ret_reply);
int store_remove_workload(Store *store, const char *name, const char *hash, json_t **ret_reply);

/* Candidates that crashed or hung, by model, driver, source hash and format. `problem` names its
 * hash. Listing gives an array of Candidate, perhaps empty. Forgetting gives them another chance.
 */
int store_put_crash(Store *store, const Device *device, const Problem *problem, json_t *candidate);
int store_list_crashes(Store *store, const Device *device, const Problem *problem, json_t **ret);
int store_forget_crashes(Store *store, const Device *device, const Problem *problem);

/* Export records on their way in. They wait in a temporary file, out of sight, until the commit. */
#pragma once

#include "daemon/store/store.h"

typedef struct Import Import;

int import_begin(Store *store, Import **ret);
void import_free(Import *import);
DEFINE_CLEANUP(Import *, import_free)

/* Checks and holds an array of records. After a failure the import can only be freed. */
int import_add(Import *import, json_t *records);

/* Merges everything in one transaction and gives Import's reply. It takes seconds for a large
 * import, so call it on another thread: reads go on meanwhile, and other writes wait for it.
 * failure() is that thread's. Neither the import nor the store may be freed until it returns. */
int import_commit(Import *import, bool with_source, json_t **ret_reply);

/* From any thread: has import_commit() roll back, unless it has merged everything already. */
void import_cancel(Import *import);

/* Imports each *.jsonl of a folder, which need not exist, in order of name; into a temporary copy
 * if the store is read-only. A bad file is skipped, and `complain` gets a sentence that names it.
 */
void import_folder(Store *store, const char *folder, bool with_source,
                   void (*complain)(const char *sentence));

/* The user's private cache: $XDG_CACHE_HOME/layouttune or ~/.cache/layouttune. An entry has a kind,
 * which is its subfolder, and a key. Any process may read and write it at any time. */
#pragma once

#include "schema/base/base.h"

/* The folder of one kind, which is made if need be. The caller frees it. */
int cache_folder(const char *kind, char **ret);

/* Replaces the entry as a whole. */
int cache_store(const char *kind, uint64_t key, const void *bytes, size_t size);

/* -ENOENT if it is missing, corrupt, or not the user's own. The bytes are followed by a NUL, and
 * the caller frees them. `ret_size` may be NULL. */
int cache_load(const char *kind, uint64_t key, char **ret, size_t *ret_size);

/* Deletes the entries that were used longest ago, until at most that many bytes and entries stay.
 */
void cache_trim(const char *kind, uint64_t most_bytes, size_t most_entries);

/* Program sources by program key; see schema/ordinary/source.h. The layer stores each one that it
 * records. Release the result with json_decref(). */
int source_cache_store(const json_t *source);
int source_cache_load(uint64_t program_key, json_t **ret);

/* Runs layouttune-rewrite. The caller may be inside any application, so this touches none of its
 * signals or files, and does not depend on being the one to reap the child. */
#pragma once

#include "schema/base/base.h"

/* Changes whenever the program is replaced. */
int rewriter_identify(uint64_t *ret);

/* -ENOTSUP if it crashes or takes too long over this request. */
int rewriter_ask(const json_t *request, json_t **ret_reply);

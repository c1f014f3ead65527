#pragma once

#include "tuner/rewrite/parse/preprocess.h"
#include "tuner/rewrite/tree/kernel.h"

/* Refuses a kernel that does not parse, or uses what the tree cannot hold. Its helpers are not yet
 * inlined. */
Kernel kernel_parse(Preprocessed source, const char *name, bool has_double);

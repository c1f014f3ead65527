/* What explain says of an ordinary kernel. */
#pragma once

#include "schema/base/base.h"

/* Takes a KernelResult with its steps and candidates. Without `all`, long lists are cut short. */
void kernel_story_print(const json_t *kernel, bool all);

/* Whether a kernel works out each channel by itself, so that work-items can share a pixel. */
#pragma once

#include "schema/workload/tokens.h"
#include "schema/workload/workload.h"

/* Sets the kernel's `channelwise` from its preprocessed body. What is not plainly so is not. */
void channelwise_find(const Workload *workload, Kernel *kernel, TokenRange body);

/* Takes that back if a function that the kernel calls prints. */
void channelwise_check_callee(Kernel *kernel, TokenRange body);
/* ...or if a helper, which takes arrays, may write one. */
void channelwise_check_helper(Kernel *kernel, TokenRange body);

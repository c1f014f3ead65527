/* What tunectl tells the layer, and the memory in which all of a command's processes add up what
 * they did. Sharing it makes the sums right however a process ends. */
#pragma once

#include "schema/base/base.h"

#include <stdatomic.h>

#define LAYER_FILE_NAME "liblayouttune-layer.so"

#define RECORD_VARIABLE "LAYOUTTUNE_RECORD" /* a recording's folder */
#define CHECK_VARIABLE "LAYOUTTUNE_CHECK"   /* 1: also run the original, and compare */
#define LOG_VARIABLE "LAYOUTTUNE_LOG"       /* 1: say on standard error what is done, and why */
#define PRIVATE_SOCKET_VARIABLE "LAYOUTTUNE_PRIVATE_SOCKET" /* a daemon to ask first */
#define REPORT_VARIABLE "LAYOUTTUNE_REPORT"                 /* a file that holds a SharedReport */

/* Copies of OPENCL_LAYERS and OCL_ICD_FILENAMES, which loaders cut at their first colon. */
#define LAYERS_VARIABLE "LAYOUTTUNE_LAYERS"
#define DRIVERS_VARIABLE "LAYOUTTUNE_ICD_FILENAMES"

#define REPORT_MAGIC UINT64_C(0x0174726f7065526c)
#define REPORT_MAX_KERNELS 8192
#define REPORT_MAX_MESSAGES 64
#define REPORT_MESSAGE_SIZE 512

typedef struct {
    uint64_t magic;
    _Atomic uint64_t processes, launches, tuned_launches, conversions;
    _Atomic uint64_t checked_launches, differing_launches;
    _Atomic int64_t saved_ns;
    /* Sets of hashes, where 0 is a free place. A message lies at the index of its hash. */
    _Atomic uint64_t kernels[REPORT_MAX_KERNELS], tuned_kernels[REPORT_MAX_KERNELS];
    _Atomic uint64_t message_hashes[REPORT_MAX_MESSAGES];
    char messages[REPORT_MAX_MESSAGES][REPORT_MESSAGE_SIZE];
} SharedReport;

/* The application's calls. Each file fills in those of one kind, and the rest pass through. */
#pragma once

#include "client/layer/apply/apply.h"
#include "client/layer/base/report.h"

void hooks_add_queues(cl_icd_dispatch *table);
void hooks_add_memory(cl_icd_dispatch *table);
void hooks_add_transfers(cl_icd_dispatch *table);
void hooks_add_programs(cl_icd_dispatch *table);
void hooks_add_kernels(cl_icd_dispatch *table);
void hooks_add_events(cl_icd_dispatch *table);
void hooks_add_extensions(cl_icd_dispatch *table);

#define HOOK(name) table->name = hook_##name

#define RETAIN_HOOK(name, type, kind) \
    static cl_int hook_##name(type handle) { \
        cl_int status = NEXT(name, handle); \
        if (status == CL_SUCCESS) \
            object_retained(kind, handle); \
        return status; \
    }

#define RELEASE_HOOK(name, type, kind) \
    static cl_int hook_##name(type handle) { \
        object_released(kind, handle); \
        return NEXT(name, handle); \
    }

/* From now on its bytes can be reached in ways that the layer does not see. With `unseen`, not even
 * through objects that the layer knows. */
void memory_stop_watching(Memory *memory, bool unseen);

/* The application has a call that sets a kernel's arguments behind the layer's back. */
extern _Atomic bool arguments_are_unseen;

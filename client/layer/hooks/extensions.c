/* Calls that an application gets by name go past the layer. Once it has one that could reach memory
 * or a kernel's arguments, the layer stops relying on what it sees of those. */
#include "client/layer/hooks/hooks.h"

#include <fnmatch.h>

_Atomic bool arguments_are_unseen;

static const char reach_arguments[] = "clSetKernel@(Arg|ExecInfo)*";
/* Acquiring and releasing take only another API's memory, which the layer never follows. */
static const char reach_memory[] =
    "cl@(Command*|Enqueue!(Acquire*|Release*)|SetContentSize*|GetMemObject*|*Semaphore*)";

static void *address_note(const char *name, void *address) {
    if (!address || !name)
        return address;
    bool arguments = fnmatch(reach_arguments, name, FNM_EXTMATCH) == 0;
    if (arguments)
        arguments_are_unseen = true;
    if (arguments || fnmatch(reach_memory, name, FNM_EXTMATCH) == 0) {
        report_log("the program asked for %s, so %s", name,
                   arguments ? "nothing is tuned" : "its memory keeps its layout");
        apply_end_layouts();
    }
    return address;
}

static void *hook_clGetExtensionFunctionAddress(const char *name) {
    return address_note(name, next_table(NULL)->clGetExtensionFunctionAddress(name));
}

static void *hook_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                           const char *name) {
    return address_note(name, NEXT(clGetExtensionFunctionAddressForPlatform, platform, name));
}

void hooks_add_extensions(cl_icd_dispatch *table) {
    if (next_is_loader())
        HOOK(clGetExtensionFunctionAddress);
    HOOK(clGetExtensionFunctionAddressForPlatform);
}

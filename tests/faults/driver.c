/* An OpenCL driver that does whatever the rules say as it is loaded, and has no platform. */
#include "tests/faults/rules.h"

__attribute__((constructor)) static void driver_load(void) {
    json_decref(rules_apply(json_pack("{ss ss}", "call", "load", "driver", DRIVER_NAME)));
}

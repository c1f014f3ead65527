/* What the layer saw of a command, on standard error. */
#pragma once

#include "client/tunectl/connect/loader.h"

/* Its messages, and then one closing line. */
void summary_print(const LayerReport *report, const LayerOptions *options);
void summary_print_json(const LayerReport *report);

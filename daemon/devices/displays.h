/* Which GPUs drive a screen, by what Linux's DRM drivers say in sysfs. */
#pragma once

#include "daemon/devices/scan.h"

/* Sets each device's `display`. Returns whether any has changed. */
bool survey_find_displays(Survey *survey);

/* The problems that are worth measuring on any device before anyone asks. */
#pragma once

#include "daemon/config.h"
#include "schema/model/device.h"

/* Entry `index` of the config's catalogue, or else of the standard one. False past the end. */
bool catalogue_problem(const Config *config, const Device *device, size_t index, Problem *ret);

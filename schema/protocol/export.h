/* The records of an export (docs/formats.md). */
#pragma once

#include "schema/model/result.h"

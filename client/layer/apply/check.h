/* Runs a launch's winner on copies of its memory, and the original on the application's own, and
 * compares every byte. So the application gets the original's results whatever is found. */
#pragma once

#include "client/layer/apply/choice.h"

cl_int check_launch(Launch *launch);

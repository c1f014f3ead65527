/* Runs a launch's winner on copies of its memory, and the original on the application's own, and
 * compares every byte. So the application gets the original's results whatever is found. */
#pragma once

#include "client/layer/apply/choice.h"

/* For --check, and for a choice that is on trial. The memory is in the application's layout. */
cl_int check_launch(const Launch *launch, const Choice *choice);

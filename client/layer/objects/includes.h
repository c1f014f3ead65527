/* Finds the files on disk that a program may include. It reads no #if, and takes each place where a
 * compiler might look, so the program's key covers whatever the driver did read. */
#pragma once

#include "schema/base/base.h"

/* Adds them to a program source, for a text that is compiled with these options. */
int includes_collect(json_t *source, const char *text, const char *options);

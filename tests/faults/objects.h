/* What the layer remembers of OpenCL objects, so that rules can tell candidates apart. */
#pragma once

#include "schema/base/base.h"

/* Takes the facts. They replace those of an earlier object at the same address. */
void object_remember(const void *handle, json_t *facts);

/* Borrowed; NULL for an object that was never seen. */
json_t *object_facts(const void *handle);

/* The kernel's name and vector width, read from its program's text. */
json_t *kernel_facts_new(const char *source, const char *name);

/* Programs keep compiled binaries in caches of their own, and later runs show the layer no source.
 * So it notes in the user's cache where each binary came from. */
#pragma once

#include "client/layer/objects/program.h"

void binary_remember(const void *bytes, size_t size, const Build *build);

/* NULL if the layer has not seen it being built. */
Build *binary_recall(const void *bytes, size_t size);

/* The same for one that PyOpenCL cached without the layer, which it keeps beside its source. */
Build *binary_recall_from_pyopencl(const void *bytes, size_t size, const char *options);

/* PyOpenCL ends a source with a random line, to defeat drivers' caches. This cuts it off. */
void source_cut_pyopencl_mark(char *text);

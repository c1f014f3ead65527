/* The OpenCL C files and manifests of this folder, embedded at build time. */
#pragma once

/* The text of "layouttune.cl", "patterns/map.cl", "patterns/map.json" and so on, or NULL.
 * "patterns/index" lists the built-in patterns' names, one a line. */
const char *embedded_kernel_file(const char *name);

/* The .varlink files of schema/, embedded at build time. */
#pragma once

/* The text of "io.layouttune.Tuner.varlink" and so on, or NULL. */
const char *interface_file(const char *name);

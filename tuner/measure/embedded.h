/* This folder's OpenCL C, embedded at build time. */
#pragma once

const char *embedded_tuner_file(const char *name);

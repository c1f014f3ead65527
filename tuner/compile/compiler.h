/* A child process that compiles for this one. A driver may compile only one program at a time in a
 * process, however many threads ask, and compiling is most of a tune. */
#pragma once

#include "client/library/opencl/opencl.h"

#define COMPILER_FLAG "--compile-for"

typedef struct Compiler Compiler;

/* Call it on the main thread, whose end the child does not outlive. The child loads the driver at
 * once, but takes no hold of the device before compiler_open(). */
int compiler_start(unsigned device_index, Compiler **ret);
int compiler_open(Compiler *compiler);
void compiler_stop(Compiler *compiler);

/* A CompileFunction. -ENOEXEC, with no log, if the source does not compile. After any other
 * failure the compiler is of no more use. */
int compiler_compile(void *compiler, cl_command_queue queue, const char *source,
                     const char *options, cl_program *ret);

/* The child's side, on its standard input. */
int compiler_serve(unsigned device_index);

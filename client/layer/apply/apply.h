/* Runs the application's launches with their winners. Nothing that goes wrong here reaches the
 * application: it ends in the original launch. While recording, all of it does nothing. */
#pragma once

#include "client/layer/objects/kernel.h"

/* Asks for the results of a program that has a new build. */
void apply_program(const Program *program);

/* Gets a new kernel's likeliest winner ready. */
void apply_kernel(Kernel *kernel);

/* Makes the launch in one way or the other, and returns the application's status. */
cl_int apply_launch(Launch *launch);

/* Around any command that needs the application's own layout. The command is enqueued only if the
 * first gives CL_SUCCESS. If the second gives true, there is more memory now: do it all again. */
cl_int apply_uses_begin(cl_command_queue queue, Use *uses, size_t count);
bool apply_uses_end(cl_command_queue queue, Use *uses, size_t count, cl_int status);

/* Gives the memory its own layout back. With `wait`, that is done when the call returns. */
void apply_settle(Memory *root, bool wait);

/* Counts a new user event, before anything can wait for it. */
void apply_user_event(Context *context);

/* No memory of this process takes another layout any more. */
void apply_end_layouts(void);

/* After a call failed with this status. Returns whether the layer gave up memory of its own. */
bool apply_make_room(Context *context, cl_int status);

/* After the application has allocated, since drivers may report a shortage only much later. */
void apply_keep_room(Context *context);

/* Releases all that the layer holds in a context, for an application that reads a reference count,
 * in which a driver may count those objects. They are made again when they are needed. */
void apply_step_aside(Context *context);

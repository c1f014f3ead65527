layouttune(3)

# NAME

layouttune - ask for the fastest memory layout on an OpenCL device, and use it

# SYNOPSIS

*\#include <layouttune.h>*

Compile and link with *pkg-config --cflags --libs layouttune*.

# DESCRIPTION

A program describes its array as a _problem_ and gets an _answer_ for its own
*cl_device_id*. It then allocates _arrays_ in the answer's layouts and builds its
_kernel_ for them. The kernel says what happens to one pixel, and the library
generates the rest, so one source serves every layout. _layouttune.h_ gives the
contract of each call.

*ltune_problem_new*, *ltune_problem_set_source*
	Name a built-in pattern or your own kernel, with element type, channels and
	shape. Further setters limit the layouts that you accept.

*ltune_query*, *ltune_submit*, *ltune_tune*
	Get the best known answer at once; also have the problem measured in the
	background; or measure it now and wait. If no daemon replies within 50 ms,
	*ltune_query* gives a rule of thumb, labelled *LTUNE_DEFAULT*.

*ltune_answer_source*, *ltune_answer_layout*, *ltune_answer_build_options*
	Read how far to trust an answer, and what you need to apply it by hand.

*ltune_array_new*, *ltune_array_upload*, *ltune_array_download*, *ltune_array_fill*, *ltune_array_copy*
	Allocate arrays and move data, whole or by region, between any layouts.

*ltune_array_wrap*, *ltune_array_wrap_image*, *ltune_problem_pin*
	Use memory that the program has already, with no copy, and tune around it.

*ltune_problem_set_baseline*
	Have tuning check results and time against the kernel that yours replaces.

*ltune_kernel_build*, *ltune_kernel_launch*
	Compile for an answer, and enqueue one pass.

*ltune_enqueue_kernel*, *ltune_enqueue_upload*, *ltune_enqueue_download*, *ltune_enqueue_fill*, *ltune_enqueue_copy*
	The same commands on any queue of the context, with a wait list and an event.

The library is thread-safe. It never prints, exits or touches signals.

# RETURN VALUE

A call that returns *int* gives 0 or a negative errno value. *ltune_error*() then
returns the cause, for the calling thread.

# ENVIRONMENT

*LAYOUTTUNE_SOCKET*
	The only socket to try.

*LAYOUTTUNE_RECIPE*
	A recipe's JSON, used instead of asking. It reproduces a bug report.

# FILES

_$XDG_CACHE_HOME/layouttune/binaries_
	Compiled kernels, so that a second start compiles nothing. It may be deleted.

# SEE ALSO

*tunectl*(1), *layouttuned*(8)

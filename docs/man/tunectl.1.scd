tunectl(1)

# NAME

tunectl - make OpenCL kernels faster by finding their best memory layout

# SYNOPSIS

*tunectl* _verb_ [_option_...]

*tunectl* *run* [_option_...] *--* _command_...

# DESCRIPTION

*tunectl* asks *layouttuned*(8) to measure layouts and shows what it found.
Where no service is installed it starts a private daemon; _admin.md_ in the
documentation says which daemon each verb reaches.

*run* speeds up the kernels of any OpenCL program, unedited and with the same
bits. Their gains are against the launch as the program made it.

A _problem_ is a built-in pattern, or a kernel written for one pixel, at one
type and shape. Its
layout is a storage, a channel order and a row pitch, with a vector width and a
work-group for each kernel. Gains are against _plain_: a tight, interleaved
buffer at one pixel per work-item, with its own best work-group. The _ceiling_
is the device's rate when it copies as many bytes.

# VERBS

*run* [*--check*] *--* _command_...
	Run the command with its tuned kernels, and end with one line on standard
	error that says what was saved. The command keeps its standard input and
	output, its signals and its exit status. *--check* also runs the original of
	each tuned launch and reports any difference.

*run* [*--tune*] [*--record* _folder_] [*--record-limit* _size_] [*--tolerance* _relative_] *--* _command_...
	Run the command untuned and record it. *--tune* then tunes its kernels, and
	takes *--effort*, *--budget* and *--accept-noisy* as *tune* does. The
	recording holds the program's data: it goes only to your own daemon, and is
	deleted unless you name a _folder_. Kernels that would take it past _size_
	(default 4G) are skipped. With *--tolerance*, such as 1e-6, a winner's
	floating-point results may differ by that share, in every later *run*.

*tune* *--recording* _folder_ [*--tolerance* _relative_]
	Tune the kernels of a kept recording.

*devices*
	List the devices, and each driver that gives none.

*show* [*--pattern* _name_] [*--stale*]
	List the winners on every device.

*query* _problem_ [*--passes* _n_]
	Print the best known layout at once. Its source is *measured*, *estimated*
	from the nearest measured problem, *stale* from an earlier driver or kernel
	source, or the *default* rule of thumb. With *--passes* the answer minimises
	the time of _n_ passes plus the conversion from and to packed data.

*tune* _problem_ [*--passes* _n_] [*--effort* _level_] [*--budget* _time_] [*--accept-noisy*] [*--baseline* _path_[:_kernel_]]
	Measure now, store the result and print the answer. _level_ is *quick*,
	*normal* or *exhaustive*. _time_ is a number with *ms*, *s*, *m* or *h*; a
	bare number is seconds. On a device that stays busy, *--accept-noisy* keeps the
	result and labels it noisy. *--baseline* names the original that *--kernel* was
	ported from: its source, a recording, or a _.json_ description. Its output is
	then the right answer, and the gain or loss is over its time.

*explain* _name_ [*--all*]
	Say what was changed in a program's kernel, what was not and why. _name_ is
	any that *show* lists; for a pattern it means its latest result.

*emit* _name_
	Print the rewritten kernel, with the launch and the layouts that it needs.

*emit* _problem_
	Print the problem's kernels as plain OpenCL C, in the winner's recipe or else
	the default, after a comment on how to launch them.

*explain* _problem_ [*--all*]
	Rank the stored candidates, say what each axis contributed and why any
	candidate was left out, and print the strides and build options. Without
	*--all*, candidates that differ only in pitch or work-group are left out. A pass
	of several kernels, or a pipeline, gets a time for each.

*probe* [*--stored*]
	Measure, store and draw bandwidth against start offset, stride, vector
	width, pitch and working-set size. *--stored* only draws.

*report* [*--pattern* _name_] [*--stale*]
	Write one self-contained HTML page to standard output.

*retune* [_name_] [*--stale*] [*--catalogue*] [*--dry-run*] [*--effort* _level_] [*--budget* _time_] [*--threshold* _percent_]
	Rescan and measure the stored problems again, or only the stale ones or those
	of one _name_. A program's kernel needs a recording that was kept.
	*--catalogue* adds the standard problems. The budget covers the whole run.
	Ends with the winners that changed and the problems that got slower by more
	than _percent_ (default 10).

*rescan*
	Look for new devices and drivers.

*status*
	Show the daemon's policy, database and queue.

*cancel* _job_ | *--all* | *--device* _device_
	Cancel jobs. Finished problems keep their results.

*workloads* [*--pattern* _name_] [*--remove* _name_[@_hash_]]
	List the built-in patterns and submitted kernels, or delete a submitted one
	with its results. Workloads belong to no device.

*forget* _name_
	Delete the results of a program's kernel, which then runs as it was written.

*export* [*--pattern* _name_]
	Write results, curves and kernel source to standard output as JSON Lines.
	Source is left out, with a notice, unless you may tune on that daemon.

*export* *--format* t4 _problem_
	Write one problem's candidates in the T4 autotuning results format.

*import* _file_ [*--with-source*]
	Merge an export; *-* is standard input. A bad file changes nothing. Kernel
	source runs as native code on a CPU device, so it is stored only with
	*--with-source*.

*diff* _a_ _b_ [*--threshold* _percent_] [*--pattern* _name_]
	Compare the latest result of each problem in two exports. It uses no daemon,
	so *--device* is part of a name.

*doctor* [*--timeout* _time_]
	Check loader, drivers, device permissions, layer, rewriter, socket and
	database, and compare your view of the devices with the daemon's. A driver that has not loaded
	after _time_ (default 15s) counts as hung.

# PROBLEM

A word beside *--shape* stands for *--kernel* if it is a _.cl_ file, and else for
*--pattern*.

*--shape* _extents_
	Required. One to four extents, fastest axis first, such as *1920x1080*.

*--pattern* _name_
	*map* (default), *channel*, *stencil*, *transpose*, *column*, *row*,
	*gather*, *reduce*, *tile*, *chain*, *transfer*, or a submitted workload.
	For *query* and *tune*, a list such as *stencil:2,map:1* is a pipeline: the
	answer is the one layout with the least weighted time.

*--type* _type_
	*u8*, *u16*, *u32*, *u64*, *i8*, *i16*, *i32*, *i64*, *f16*, *f32* (default)
	or *f64*. OpenCL's and NumPy's
	names work too. *u8x3* is *u8* with three channels.

*--channels* _n_
	1 (default) to 32.

*--storage* _list_
	Accept only these of *buffer*, *image*, *image_buffer*, *image_from_buffer*.

*--order* _list_
	Accept only these of *interleaved*, *padded*, *planar*.

*--vector-width* _list_
	Accept only these of 1, 2, 4, 8, 16.

*--max-padding* _percent_
	Cap the memory overhead; 0 means tight.

*--pin* _list_
	Hold these arrays to layouts that your program has already, and tune the rest.
	A name alone is a tight, interleaved buffer. After *=* and joined by *+* may
	follow *planar*, *padded*, *image*, *swapped*, and for padded rows the largest
	power of two, from 16 to 512, that divides both their pitch and the offset.

*--features* _list_
	What you can run: *all*, *none*, or some of *generated_kernels*,
	*channel_blocks*, *tiles* and *swapped_axes*. Tuning tries them all, and the
	answer is the best with these. The default is *all*; with *--json* it is
	*generated_kernels*, so that strides alone give every address. *none* is
	what the macro header runs.

*--kernel* _file.cl_
	Your own kernel, named by *--pattern* or else after its file. In a pipeline
	it is the first stage that is not built in. *tune* submits it; the other
	verbs ask about exactly this source.

*--manifest* _file_
	The kernel's manifest. The default is _file.json_ beside it, if that exists.

*-I* _folder_, *-D* _name_[=_value_]
	As for a compiler; both may be repeated. An included file is looked for
	beside the source first. What they bring in counts as part of the source.

# OPTIONS OF EVERY VERB

*--device* _device_
	A device's id, part of its name, or *gpu* or *cpu* for the first of that kind.
	Verbs about one problem, and *probe*, default to the first GPU, else the first
	device. The others cover them all.

*--user*
	Use your own daemon, never the system's.

*--json*
	Print one JSON object; for *run*, on standard error.

*-h*, *--help*, *--version*
	Print help with an example, or the version.

# ENVIRONMENT

*LAYOUTTUNE_SOCKET*
	The only socket to try.

*XDG_STATE_HOME*
	Your own database is _layouttune/results.db_ in this folder.

*XDG_CACHE_HOME*
	Programs' source and binaries, and a recording while it is tuned, lie under
	_layouttune_ in this folder.

*NO_COLOR*
	Turns colour off.

# EXIT STATUS

Once its command has started, *run* ends as that did, even if tuning then fails.
It gives 127 if the command is not found and 126 if it cannot be run.

*0*
	Success, also for a *retune* that ran out of budget.

*1*
	Failure, also a fault that *doctor* found and a *diff* with nothing to compare.

*2*
	A wrong call: an unknown option or device, a pattern that *tune* does not
	know, or a malformed problem.

*3*
	*diff* found a slow-down past the threshold.

*75*
	Something else is using the device. Earlier results are kept.

# EXAMPLES

```
tunectl run --tune -- ./simulation
tunectl run -- ./simulation
tunectl tune --pattern stencil --type u8 --channels 3 --shape 1920x1080
tunectl tune --kernel sobel.cl --type u8 --channels 3 --shape 1920x1080
tunectl retune --stale --budget 10m
tunectl report > layouts.html
```

# SEE ALSO

*layouttuned*(8), *layouttune-config*(5), *layouttune*(3)

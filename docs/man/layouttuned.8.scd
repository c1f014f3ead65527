layouttuned(8)

# NAME

layouttuned - measure memory layouts on OpenCL devices and answer queries

# SYNOPSIS

*layouttuned* [*--socket* _path_] [*--database* _path_] [*--policy* auto|manual]
\[*--config* _file_] [*--system*] [*--lazy-scan*]

# DESCRIPTION

*layouttuned* keeps the fastest layout for each device model, driver and problem,
and serves the Varlink interface *io.layouttune.Tuner* on a Unix socket. It stays
in the foreground and logs to standard error.

The daemon loads no OpenCL driver. Short-lived workers do, one driver each, so a
driver can crash, hang or be upgraded under a running daemon, and an idle daemon
holds no device. When a driver changes, its results become stale.

Anyone may query. Root, the daemon's own user and members of group *layouttune*
may also tune, import and submit kernel source. Other users run a daemon of their
own.

The units *layouttune.socket* and *layouttune.service* exist for the system and
for each user.

# OPTIONS

*--socket* _path_
	Where to listen, unless systemd passes a socket.

*--database* _path_
	The SQLite file. A damaged one is set aside. A foreign one, a newer one, or
	one that another daemon uses is refused.

*--policy* auto|manual
	*auto* tunes the catalogue on a new device or driver, and then the problems
	that applications asked about. *manual*, the default, launches no kernel
	unless told to. This overrides the config file.

*--config* _file_
	See *layouttune-config*(5). A file that is named here must be readable. A
	user's default file that is closed to the daemon is logged and passed over.

*--system*
	Default to the system's files and to policy *auto*.

*--lazy-scan*
	Start quickly: load no driver until a call needs the list of devices, and
	check a database of over 2 MiB only after damage has shown in it.

*--help*, *--version*
	Print and exit.

# FILES

With *--system*:

- _/run/layouttune.socket_
- _/var/lib/layouttune/results.db_
- _/etc/layouttune/config.json_
- _/etc/layouttune/results.d/_, for exports to import at start

Without it:

- _$XDG_RUNTIME_DIR/layouttune.socket_, or else _socket_ beside the database
- _$XDG_STATE_HOME/layouttune/results.db_
- _$XDG_CONFIG_HOME/layouttune/config.json_

# SIGNALS

*SIGHUP*
	Read the config and the drop-in folder again.

*SIGTERM*, *SIGINT*
	Stop. Finished problems are already stored.

# ENVIRONMENT

*OCL_ICD_VENDORS*, *OCL_ICD_FILENAMES* and *OPENCL_VENDOR_PATH* choose the
drivers. Workers inherit the daemon's whole environment.

*LAYOUTTUNE_SYSFS* names the folder in which to look for displays, in place of
_/sys_.

# EXIT STATUS

0 after a signal to stop, 1 for a failure and 2 for a wrong call.

# SEE ALSO

*tunectl*(1), *layouttune-config*(5), *layouttune*(3)

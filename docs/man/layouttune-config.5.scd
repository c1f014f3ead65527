layouttune-config(5)

# NAME

layouttune-config - settings of layouttuned

# SYNOPSIS

_/etc/layouttune/config.json_++
_$XDG_CONFIG_HOME/layouttune/config.json_

# DESCRIPTION

The file holds one JSON object. Every key is optional, and an unknown one is an
error. *layouttuned*(8) reads it at start and on SIGHUP. A bad file is reported
with its line and the cause, and a running daemon keeps its settings.

# KEYS

*policy*
	*"auto"* or *"manual"*: whether the daemon tunes unasked.

*catalogue*
	The problems that policy *auto* and *tunectl retune --catalogue* measure, in
	place of the standard ones. Each is an object with *elementType* and *shape*,
	and optionally *pattern*, *channels*, *storages*, *orders*, *vectorWidths* and
	*maxPaddingPercent*.

*ignoreDevices*
	Ids or parts of names. These devices are listed and answered for, but never
	tuned.

*tuneDisplays*
	Whether policy *auto* also tunes a GPU that drives a display or has a
	watchdog. The default is *false*, since tuning can freeze the screen. Such a
	GPU is always tuned on request.

*memoryBudgetBytes*
	The device memory that tuning may use. The default is a quarter of it. A
	larger problem is measured on fewer rows.

*timeBudgetMs*
	How long the search for one problem may take.

*effort*
	*"quick"*, *"normal"* (default) or *"exhaustive"*.

*workerSilenceMs*
	A worker that reports nothing for this long counts as hung. The default is
	60000.

*scanDeadlineMs*
	How long a driver may take to list its devices. The default is 15000.

*dropInFolder*
	A folder of files from *tunectl export*, imported at start and on SIGHUP.
	The system service defaults to _/etc/layouttune/results.d_.

*dropInSource*
	Whether kernel source in those files is stored too. The default is *false*.

# EXAMPLE

```
{
  "policy": "auto",
  "ignoreDevices": ["llvmpipe"],
  "timeBudgetMs": 10000,
  "catalogue": [
    {"pattern": "stencil", "elementType": "u8", "channels": 3,
     "shape": [3840, 2160]}
  ]
}
```

# SEE ALSO

*layouttuned*(8), *tunectl*(1)

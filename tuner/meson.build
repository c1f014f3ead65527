# What to measure and what the timings mean. It reaches a device only through a Meter.
tuner_search = declare_dependency(
  link_with: static_library('tuner-search',
    'axes.c', 'finals.c', 'groups.c', 'moves.c', 'request.c', 'search.c', 'statistics.c',
    'timing.c', 'trials.c',
    implicit_include_directories: false, # which would hide the system's search.h
    dependencies: schema),
  dependencies: schema)

embedded_verifier = custom_target(
  input: 'verify.cl',
  output: 'embedded.c',
  command: [embed, '@OUTPUT@', 'tuner/embedded.h', 'embedded_tuner_file',
            meson.current_source_dir(), '@INPUT@'])

tuner_device = declare_dependency(
  link_with: static_library('tuner-device',
    'channel.c', 'compiler.c', 'gauge.c', 'probe.c', 'programs.c', 'session.c', 'stage.c', 'transfer.c',
    'tune.c', 'verify.c', embedded_verifier,
    dependencies: [client, tuner_search]),
  dependencies: [client, tuner_search])

worker = executable('layouttune-worker', 'main.c',
  dependencies: [tuner_device, cc.find_library('dl')],
  install: true, install_dir: get_option('libexecdir'))

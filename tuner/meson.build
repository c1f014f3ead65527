# What to measure and what the timings mean. It reaches a device only through a Meter.
search_sources = []
subdir('search')
tuner_search = declare_dependency(
  link_with: static_library('tuner-search', search_sources, dependencies: schema),
  dependencies: schema)

worker_sources = files('tune.c')
foreach room : ['worker', 'compile', 'measure', 'replay']
  subdir(room)
endforeach
tuner_device = declare_dependency(
  link_with: static_library('tuner-device', worker_sources, dependencies: [client, tuner_search]),
  dependencies: [client, tuner_search])

worker = executable('layouttune-worker', 'main.c',
  dependencies: [tuner_device, cc.find_library('dl')],
  install: true, install_dir: get_option('libexecdir'))

subdir('rewrite')

# What to measure and what the timings mean. It reaches a device only through a Meter.
search_sources = []
subdir('search')
tuner_search = declare_dependency(
  link_with: static_library('tuner-search', search_sources, dependencies: schema),
  dependencies: schema)

worker_sources = files('tune.c')
foreach room : ['worker', 'compile', 'measure', 'replay', 'baseline']
  subdir(room)
endforeach
worker_dependencies = [replay_search, variant, client, tuner_search]
tuner_device = declare_dependency(
  link_with: static_library('tuner-device', worker_sources, link_with: verifiers,
    dependencies: worker_dependencies),
  dependencies: worker_dependencies)

worker = executable('layouttune-worker', 'main.c',
  dependencies: [tuner_device, cc.find_library('dl')],
  install: true, install_dir: get_option('libexecdir'))

subdir('rewrite')

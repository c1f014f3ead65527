# Pure: it reaches a device only through a KernelMeter.
replay_search = declare_dependency(
  link_with: static_library('replay-search',
    'agreement.c', 'data.c', 'group.c', 'kernel_finals.c', 'kernel_search.c', 'layouts.c',
    'sequence.c', 'shapes.c', 'steps.c',
    dependencies: tuner_search),
  dependencies: tuner_search)

worker_sources += files(
  'batch.c',
  'compare.c',
  'memories.c',
  'original.c',
  'replay.c',
  'replayer.c',
  'texels.c',
  'tuned_case.c',
)

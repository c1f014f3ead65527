client_sources += files(
  'kernel.c',
  'launch.c',
  'program.c',
  'reuse.c',
)

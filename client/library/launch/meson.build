client_sources += files(
  'binding.c',
  'kernel.c',
  'launch.c',
  'pass.c',
  'program.c',
  'reuse.c',
  'scalars.c',
)

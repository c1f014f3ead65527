worker_sources += files(
  'compiler.c',
  'programs.c',
)

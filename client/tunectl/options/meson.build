tunectl_sources += files(
  'arguments.c',
)

schema_sources += files(
  'wire.c',
)

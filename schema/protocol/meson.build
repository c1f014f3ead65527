schema_sources += files(
  'export.c',
  'wire.c',
)

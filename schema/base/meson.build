schema_sources += files(
  'base.c',
  'fields.c',
  'text.c',
)

schema_sources += files(
  'locate.c',
  'manifest.c',
  'source.c',
  'workload.c',
  'workload_formats.c',
)

install_data('manifest.schema.json')

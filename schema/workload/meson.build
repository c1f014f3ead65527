schema_sources += files(
  'expression.c',
  'files.c',
  'findings.c',
  'formats.c',
  'include.c',
  'locate.c',
  'manifest.c',
  'parse.c',
  'preprocessor.c',
  'review.c',
  'source.c',
  'steering.c',
  'tokens.c',
  'workload.c',
)

install_data('manifest.schema.json')

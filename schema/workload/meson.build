schema_sources += files(
  'additive.c',
  'baseline.c',
  'channelwise.c',
  'expression.c',
  'files.c',
  'findings.c',
  'formats.c',
  'helpers.c',
  'include.c',
  'locate.c',
  'manifest.c',
  'parse.c',
  'preprocessor.c',
  'review.c',
  'scalar.c',
  'source.c',
  'steering.c',
  'tokens.c',
  'workload.c',
)

install_data('manifest.schema.json')

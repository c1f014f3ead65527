tunectl_sources += files(
  'answers.c',
  'child.c',
  'daemons.c',
  'inventory.c',
  'kernels.c',
  'loader.c',
  'private.c',
  'request.c',
  'results.c',
  'survey.c',
  'temporary.c',
)

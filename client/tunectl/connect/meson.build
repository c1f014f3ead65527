tunectl_sources += files(
  'answers.c',
  'daemons.c',
  'inventory.c',
  'loader.c',
  'private.c',
  'request.c',
  'results.c',
  'survey.c',
)

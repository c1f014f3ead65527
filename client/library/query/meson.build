client_sources += files(
  'answer.c',
  'by_name.c',
  'layout.c',
  'problem.c',
  'query.c',
)

client_sources += files(
  'array.c',
  'copier.c',
  'copy.c',
  'enqueue.c',
  'from_answer.c',
  'geometry.c',
  'host.c',
  'scratch.c',
  'window.c',
)

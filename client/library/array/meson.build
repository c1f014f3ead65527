client_sources += files(
  'array.c',
  'copy.c',
  'enqueue.c',
  'from_answer.c',
  'host.c',
  'move.c',
  'movers.c',
  'scratch.c',
  'window.c',
)

client_sources += files(
  'array.c',
  'commands.c',
  'copier.c',
  'copy.c',
  'enqueue.c',
  'from_answer.c',
  'geometry.c',
  'host.c',
  'host_command.c',
  'method.c',
  'scratch.c',
  'window.c',
)

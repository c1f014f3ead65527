worker_sources += files(
  'channel.c',
  'load.c',
  'session.c',
)

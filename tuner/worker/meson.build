worker_sources += files(
  'channel.c',
  'session.c',
)

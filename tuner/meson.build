worker_sources = files(
  'channel.c',
  'main.c',
  'probe.c',
  'session.c',
  'transfer.c',
)

worker = executable('layouttune-worker', worker_sources,
  dependencies: [client, cc.find_library('dl')], install: true, install_dir: get_option('libexecdir'))

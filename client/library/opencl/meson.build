client_sources += files(
  'command.c',
  'compile_log.c',
  'device.c',
  'opencl.c',
)

client_sources += files(
  'binaries.c',
  'command.c',
  'compile_log.c',
  'device.c',
  'opencl.c',
)

client_sources += files(
  'compile_log.c',
  'device.c',
  'opencl.c',
)

client_sources += files(
  'binaries.c',
  'command.c',
  'compile_log.c',
  'device.c',
  'image_formats.c',
  'opencl.c',
)

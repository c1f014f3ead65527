worker_sources += files(
  'device_meter.c',
  'probe.c',
  'test_arrays.c',
  'transfer.c',
  'verify.c',
)

worker_sources += custom_target(
  input: 'verify.cl',
  output: 'embedded.c',
  command: [embed, '@OUTPUT@', 'tuner/measure/embedded.h', 'embedded_tuner_file',
            meson.current_source_dir(), '@INPUT@'])

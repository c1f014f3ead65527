worker_sources += files(
  'ceiling.c',
  'coverage.c',
  'data_sets.c',
  'device_meter.c',
  'element.c',
  'further_data.c',
  'noise.c',
  'probe.c',
  'test_arrays.c',
  'transfer.c',
  'verify.c',
)

worker_sources += custom_target(
  input: ['ceiling.cl', 'verify.cl'],
  output: 'embedded.c',
  command: [embed, '@OUTPUT@', 'tuner/measure/embedded.h', 'embedded_tuner_file',
            meson.current_source_dir(), '@INPUT@'])

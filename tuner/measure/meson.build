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
  'verify_on_host.c',
)

worker_sources += custom_target(
  input: ['ceiling.cl', 'verify.cl'],
  output: 'embedded.c',
  command: [embed, '@OUTPUT@', 'tuner/measure/embedded.h', 'embedded_tuner_file',
            meson.current_source_dir(), '@INPUT@'])

# An element's bits, and its size if it is a float. A fill must round alike in every loop.
verifiers = []
foreach kind : [[8, 0], [16, 0], [32, 0], [64, 0], [16, 2], [32, 4], [64, 8]]
  name = 'verify_@0@@1@'.format(kind[1] > 0 ? 'f' : 'u', kind[0])
  verifiers += static_library(name, 'verify_as_c.c', dependencies: client,
    c_args: ['-DENTRY=' + name, '-DBits=uint@0@_t'.format(kind[0]),
             '-DREAL_BYTES=@0@'.format(kind[1]), '-ffp-contract=off', '-fno-trapping-math', '-Wno-unknown-pragmas',
             '-Wno-unused-parameter'],
    override_options: get_option('b_sanitize') == 'none' ? ['optimization=3'] : [])
endforeach

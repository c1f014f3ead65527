trials = static_library('kernel-trials', 'random_source.c', 'reference.c', 'run.c',
  dependencies: [test_support, cmocka])

foreach name : ['patterns', 'forms', 'launch', 'differential']
  program = executable('test-' + name, 'test_@0@.c'.format(name),
    c_args: '-DKERNELS_FOLDER="@0@"'.format(meson.project_source_root() / 'kernels/header'),
    link_args: name == 'launch' ? '-Wl,--wrap=clGetKernelWorkGroupInfo,--wrap=clSetKernelArg' : [],
    link_with: trials, dependencies: [test_support, cmocka])
  test('kernels-' + name, program, timeout: 600,
    env: {'OCL_ICD_VENDORS': '/etc/OpenCL/vendors/pocl.icd'})
  # A second compiler. The launch tests need an out-of-order queue, which it lacks.
  if name != 'launch'
    test('kernels-@0@-rusticl'.format(name), program, timeout: 600,
      env: {'OCL_ICD_VENDORS': '/etc/OpenCL/vendors/rusticl.icd', 'RUSTICL_ENABLE': 'llvmpipe',
            'LAYOUTTUNE_TEST_SEED': '1'})
  endif
endforeach

arrays_dependencies = [test_support, cmocka]
arrays_model = static_library('arrays-model', 'model.c', dependencies: arrays_dependencies)

# One driver each: others that the loader tries and unloads leave leaks that no rule can name.
on_pocl = {'OCL_ICD_VENDORS': 'pocl.icd', 'LAYOUTTUNE_TEST_DEVICE': 'Portable Computing Language',
           'POCL_SIGFPE_HANDLER': '0'}
on_rusticl = {'OCL_ICD_VENDORS': 'rusticl.icd', 'LAYOUTTUNE_TEST_DEVICE': 'rusticl',
              'RUSTICL_ENABLE': 'llvmpipe'}

arrays_property = executable('arrays-property', 'property.c',
  link_with: arrays_model, dependencies: arrays_dependencies)
test('arrays-property-pocl', arrays_property, env: on_pocl, timeout: 120)
test('arrays-property-rusticl', arrays_property, env: on_rusticl, timeout: 120)

arrays_cases = executable('arrays-cases', 'cases.c', c_args: '-Wno-unused-parameter',
  link_with: arrays_model, dependencies: arrays_dependencies)
test('arrays-cases', arrays_cases, env: on_pocl, timeout: 120)
# Rusticl gets the copy kernels that a GPU does.
test('arrays-large-rusticl', arrays_cases, args: 'test_large_*', env: on_rusticl, timeout: 120)

test('arrays-measure',
  executable('arrays-measure', 'measure.c',
    link_args: '-Wl,--wrap=ltune_array_download',
    dependencies: [arrays_dependencies, tuner_device]),
  env: on_pocl, timeout: 120)

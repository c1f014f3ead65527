arrays_dependencies = [test_support, cmocka]
arrays_model = static_library('arrays-model', 'model.c', dependencies: arrays_dependencies)

arrays_property = executable('arrays-property', 'property.c',
  link_with: arrays_model, dependencies: arrays_dependencies)
test('arrays-property-pocl', arrays_property, suite: 'arrays', timeout: 120,
  env: {'LAYOUTTUNE_TEST_DEVICE': 'Portable Computing Language', 'POCL_SIGFPE_HANDLER': '0'})
test('arrays-property-rusticl', arrays_property, suite: 'arrays', timeout: 120,
  env: {'LAYOUTTUNE_TEST_DEVICE': 'rusticl', 'RUSTICL_ENABLE': 'llvmpipe'})

# Mesa leaks as it loads, from a library that is gone before a suppression could name it.
pocl_alone = {'OCL_ICD_VENDORS': 'pocl.icd'}

test('client-query', executable('test-query', 'query.c', dependencies: [test_support, cmocka]),
  env: pocl_alone)

test('client-beside-json-c',
  executable('test-beside-json-c', 'beside_json_c.c',
    dependencies: [dependency('json-c'), liblayouttune]),
  env: pocl_alone)

test('client-compile-log',
  executable('test-compile-log', 'compile_log.c', dependencies: [test_support, cmocka]))

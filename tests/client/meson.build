test('client-query', executable('test-query', 'query.c', dependencies: [test_support, cmocka]))

test('client-beside-json-c',
  executable('test-beside-json-c', 'beside_json_c.c',
    dependencies: [dependency('json-c'), liblayouttune]))

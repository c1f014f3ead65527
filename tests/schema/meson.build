foreach name : ['problem', 'index_map', 'layout', 'workload', 'plan', 'text', 'wire']
  test('schema-' + name, executable('test-' + name, name + '.c', dependencies: [schema, cmocka]))
endforeach

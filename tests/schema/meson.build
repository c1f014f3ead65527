foreach name : ['problem', 'layout', 'workload', 'plan', 'wire']
  test('schema-' + name, executable('test-' + name, name + '.c', dependencies: [schema, cmocka]))
endforeach

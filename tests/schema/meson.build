foreach name : ['problem', 'layout', 'workload', 'plan', 'text', 'wire']
  test('schema-' + name, executable('test-' + name, name + '.c', dependencies: [schema, cmocka]))
endforeach

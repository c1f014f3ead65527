foreach name : ['problem', 'index_map', 'layout', 'recipe', 'workload', 'include', 'findings', 'plan', 'text', 'wire']
  test('schema-' + name, executable('test-' + name, name + '.c', dependencies: [schema, cmocka]))
endforeach

test('schema-lists', executable('test-lists', 'lists.c', dependencies: [schema, cmocka]),
  workdir: meson.project_source_root())

executable('read-workload', 'read_workload.c', dependencies: schema)

test('replay-search',
  executable('replay-search', 'search.c', 'script.c', dependencies: [replay_search, cmocka]))
test('replay-data', executable('replay-data', 'data.c', dependencies: [replay_search, cmocka]))

# For tests/e2e/test_replay.py.
executable('replay-program', 'program.c', link_with: textbook_host, dependencies: [schema, opencl])

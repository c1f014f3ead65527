test('replay-search',
  executable('replay-search', 'search.c', 'script.c', dependencies: [replay_search, cmocka]))
test('replay-data', executable('replay-data', 'data.c', dependencies: [replay_search, cmocka]))

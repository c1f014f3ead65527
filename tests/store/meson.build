crafted = static_library('crafted', 'crafted.c', dependencies: [answers, cmocka])

foreach name : ['answers', 'files', 'records']
  test('store-' + name,
    executable('test-' + name, name + '.c', link_with: crafted, dependencies: [answers, cmocka]))
endforeach

# tests/e2e/test_store.py runs it.
executable('fixture-client', '../fixtures/client.c', dependencies: liblayouttune)

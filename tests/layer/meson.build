# tests/e2e/test_layer_*.py run these.
executable('sequences', 'sequences.c', 'steps.c', 'world.c',
  include_directories: root, dependencies: [opencl, threads])

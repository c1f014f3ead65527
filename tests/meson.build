# Keeps the binaries that tests compile out of the user's cache.
add_test_setup('default', is_default: true, env: {'XDG_CACHE_HOME': meson.current_build_dir() / 'cache'})

cmocka = dependency('cmocka')

# Each folder adds its own tests. The rest are pytest's, which tests/run starts.
foreach folder : ['support', 'schema', 'client', 'arrays', 'kernels', 'tuner', 'store', 'faults',
                  'programs', 'recording', 'rewrite', 'replay', 'layer', 'fuzz', 'bench']
  subdir(folder)
endforeach

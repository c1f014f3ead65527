cmocka = dependency('cmocka')

# Each folder adds its own tests. The rest are pytest's, which tests/run starts.
foreach folder : ['support', 'schema', 'client', 'arrays', 'kernels', 'tuner', 'store', 'faults',
                  'programs', 'recording', 'rewrite', 'replay', 'layer', 'fuzz', 'bench']
  subdir(folder)
endforeach

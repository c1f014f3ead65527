script = static_library('tuner-script', 'script.c', dependencies: [tuner_search, cmocka])

foreach name : ['statistics', 'trust', 'candidates']
  test('tuner-' + name,
    executable('tuner-' + name, name + '.c', link_with: script,
      dependencies: [tuner_search, cmocka]),
    timeout: 120)
endforeach

test('tuner-verifier',
  executable('tuner-verifier', 'verifier.c', dependencies: [tuner_device, cmocka]),
  env: {'OCL_ICD_VENDORS': 'pocl.icd'}, timeout: 120)

schema_sources += files(
  'device.c',
  'drivers.c',
  'index_map.c',
  'layout.c',
  'problem.c',
  'problem_text.c',
  'recipe.c',
  'result.c',
  'types.c',
)

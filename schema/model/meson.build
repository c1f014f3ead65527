schema_sources += files(
  'device.c',
  'drivers.c',
  'layout.c',
  'problem.c',
  'problem_text.c',
  'recipe.c',
  'result.c',
)

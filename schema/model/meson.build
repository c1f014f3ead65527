schema_sources += files(
  'device.c',
  'drivers.c',
  'index_map.c',
  'layout.c',
  'problem.c',
  'problem_text.c',
  'recipe.c',
  'recipe_fields.c',
  'recipe_text.c',
  'result.c',
  'types.c',
)

schema_sources += files(
  'analysis.c',
  'launch.c',
  'memory_layout.c',
  'recipe.c',
  'source.c',
  'variant.c',
)

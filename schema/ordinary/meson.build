schema_sources += files(
  'analysis.c',
  'kernel_result.c',
  'launch.c',
  'memory_layout.c',
  'recipe.c',
  'source.c',
  'variant.c',
)

schema_sources = files(
  'base.c',
  'device.c',
  'drivers.c',
  'fields.c',
  'layout.c',
  'locate.c',
  'manifest.c',
  'options.c',
  'plan.c',
  'plan_fits.c',
  'plan_guess.c',
  'problem.c',
  'problem_text.c',
  'recipe.c',
  'result.c',
  'source.c',
  'text.c',
  'wire.c',
  'workload.c',
  'workload_formats.c',
)

schema = declare_dependency(
  link_with: static_library('schema', schema_sources, embedded_kernels,
    include_directories: root, dependencies: [jansson, math, threads], pic: true),
  include_directories: root,
  dependencies: [jansson, math, threads])

install_data('manifest.schema.json')

answers = declare_dependency(
  link_with: static_library('answers',
    'answers.c', 'evidence.c', 'export.c', 'kernels.c', 'listings.c', 'nearest.c', 'others.c',
    'page.c', 'pipeline.c', 'problems.c',
    dependencies: store),
  dependencies: store)

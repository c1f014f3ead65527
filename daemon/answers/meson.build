answers = declare_dependency(
  link_with: static_library('answers',
    'answers.c', 'evidence.c', 'listings.c', 'nearest.c', 'pipeline.c', 'problems.c',
    dependencies: store),
  dependencies: store)

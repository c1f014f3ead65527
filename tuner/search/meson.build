search_sources += files(
  'axes.c',
  'candidates.c',
  'finals.c',
  'groups.c',
  'proposals.c',
  'request.c',
  'search.c',
  'statistics.c',
  'timing.c',
)

search_sources += files(
  'settings.c',
  'candidates.c',
  'finals.c',
  'groups.c',
  'proposals.c',
  'request.c',
  'search.c',
  'statistics.c',
  'timing.c',
)

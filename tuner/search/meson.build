search_sources += files(
  'settings.c',
  'candidate.c',
  'candidates.c',
  'race.c',
  'sampler.c',
  'finals.c',
  'groups.c',
  'proposals.c',
  'request.c',
  'search.c',
  'statistics.c',
  'timing.c',
)

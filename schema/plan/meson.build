schema_sources += files(
  'options.c',
  'plan.c',
  'plan_fits.c',
  'plan_guess.c',
  'repair.c',
)

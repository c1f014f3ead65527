schema_sources += files(
  'options.c',
  'plan.c',
  'plan_accepted.c',
  'plan_fits.c',
  'plan_guess.c',
  'plan_print.c',
  'repair.c',
)

tunectl_sources += files(
  'daemons.c',
  'inventory.c',
  'private.c',
  'request.c',
)

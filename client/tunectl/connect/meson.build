tunectl_sources += files(
  'daemons.c',
  'inventory.c',
  'loader.c',
  'private.c',
  'request.c',
)

schema_sources += files(
  'cache.c',
  'file.c',
  'folder.c',
  'journal.c',
  'recording.c',
  'writer.c',
)

tunectl_sources += files(
  'changes.c',
  'curve.c',
  'describe.c',
  'phrase.c',
  'progress.c',
  'table.c',
  'terminal.c',
)

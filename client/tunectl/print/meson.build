tunectl_sources += files(
  'answer.c',
  'changes.c',
  'curve.c',
  'describe.c',
  'phrase.c',
  'progress.c',
  'table.c',
  'terminal.c',
)

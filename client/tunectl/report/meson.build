tunectl_sources += files(
  'charts.c',
  'html.c',
  'page.c',
)

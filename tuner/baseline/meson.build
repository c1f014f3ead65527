worker_sources += files('arguments.c', 'baseline.c', 'launches.c', 'mirrors.c', 'values.c')

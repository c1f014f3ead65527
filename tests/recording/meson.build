executable('recording-dump', 'dump.c', dependencies: schema)

client_sources += files('borrow.c', 'kernel.c', 'launch.c', 'program.c')

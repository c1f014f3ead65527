client_sources += files('answer.c', 'layout.c', 'problem.c', 'query.c', 'stand_in.c')

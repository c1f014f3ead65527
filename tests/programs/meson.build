# Ordinary OpenCL programs, which do not link the library.
textbook_host = static_library('textbook-host', 'host.c', dependencies: opencl)
textbook_programs = {}
foreach name : ['blur', 'columns', 'gram', 'heat', 'kmeans', 'lattice', 'matmul', 'nbody',
                'particles', 'poisson', 'power', 'transpose']
  textbook_programs += {name: executable(name, name + '.c', link_with: textbook_host,
                                         dependencies: opencl)}
endforeach

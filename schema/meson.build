schema_sources = []
foreach room : ['base', 'model', 'workload', 'plan', 'ordinary', 'recording', 'protocol']
  subdir(room)
endforeach

schema = declare_dependency(
  link_with: static_library('schema', schema_sources, embedded_kernels,
    include_directories: root, dependencies: [jansson, math, threads], pic: true),
  include_directories: root,
  dependencies: [jansson, math, threads])

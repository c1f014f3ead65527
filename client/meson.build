client_sources = []
foreach room : ['generate', 'library/opencl', 'library/array', 'library/launch', 'library/query',
                'variant']
  subdir(room)
endforeach

# The worker and the tests link this, with its internal calls.
client_static = static_library('client', client_sources, dependencies: [schema, opencl], pic: true)
client = declare_dependency(link_with: client_static, dependencies: [schema, opencl])

client_shared = shared_library('layouttune',
  link_whole: client_static,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'layouttune.sym',
  link_depends: 'layouttune.sym',
  dependencies: [schema, opencl],
  version: meson.project_version(),
  soversion: 1,
  install: true)
install_headers('layouttune.h')
import('pkgconfig').generate(
  name: 'layouttune',
  description: 'The fastest memory layout for an OpenCL device',
  libraries: ['-L${libdir}', '-llayouttune'],
  requires: 'OpenCL')

# What an application gets: <layouttune.h> and the shared library.
liblayouttune = declare_dependency(link_with: client_shared, dependencies: opencl,
  include_directories: include_directories('.'))

subdir('layer')
subdir('tunectl')
subdir('examples')

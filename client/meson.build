client_sources = files('device.c', 'opencl.c')
subdir('array')
subdir('launch')
subdir('query')

# The worker and the tests link this, with its internal calls.
client_static = static_library('client', client_sources, dependencies: [schema, opencl], pic: true)
client = declare_dependency(link_with: client_static, dependencies: [schema, opencl])

subdir('tunectl')
subdir('examples')

shared_module('faults', 'commands.c', 'devices.c', 'layer.c', 'objects.c', 'rules.c',
  include_directories: root,
  dependencies: [jansson, threads, opencl.partial_dependency(compile_args: true, includes: true)])

foreach name : ['first', 'second']
  shared_module(name + '-driver', 'driver.c', 'rules.c',
    c_args: '-DDRIVER_NAME="@0@"'.format(name),
    include_directories: root,
    dependencies: [jansson, threads])
endforeach

executable('application', 'application.c', dependencies: liblayouttune, include_directories: root)

project('layouttune', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=300',
  '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wmissing-prototypes', '-Wformat=2', '-Wno-format-truncation',
  language: 'c')

root = include_directories('.')
jansson = dependency('jansson')
opencl = dependency('OpenCL')
threads = dependency('threads')
math = cc.find_library('m')

subdir('kernels')
subdir('schema')
subdir('client')
subdir('tuner')
subdir('daemon')
subdir('systemd')
subdir('docs')
if get_option('wheel')
  subdir('client/python')
endif
if get_option('tests')
  subdir('tests')
endif

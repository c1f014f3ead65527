executable('sharpen', 'sharpen.c', dependencies: liblayouttune)

stb = dependency('stb', required: get_option('examples'))
if stb.found()
  executable('sobel', 'sobel.c', dependencies: [liblayouttune, stb])
  configure_file(input: 'sobel.cl', output: 'sobel.cl', copy: true)
endif

install_subdir('.', install_dir: get_option('datadir') / 'doc/layouttune/examples',
  strip_directory: true, exclude_files: 'meson.build')

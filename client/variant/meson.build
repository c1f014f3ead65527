# Where layouttune-rewrite is, from each program or library that runs it.
libexec = get_option('prefix') / get_option('libexecdir')
variant_folders = configuration_data()
variant_folders.set_quoted('LIBEXEC', libexec)
foreach name, folder : {'BIN': get_option('bindir'), 'LAYER': get_option('libdir') / 'layouttune'}
  variant_folders.set_quoted('LIBEXEC_FROM_' + name,
    run_command('realpath', '--canonicalize-missing', '--no-symlinks',
      '--relative-to', get_option('prefix') / folder, libexec, check: true).stdout().strip())
endforeach
configure_file(output: 'folders.h', configuration: variant_folders)

# No part of liblayouttune. Whoever uses it links `client` too.
variant = declare_dependency(
  link_with: static_library('variant',
    'derive.c', 'enqueue.c', 'macros.c', 'rewriter.c', 'shadow.c', 'target.c',
    dependencies: [schema, opencl], pic: true),
  dependencies: [schema, opencl, cc.find_library('dl')])

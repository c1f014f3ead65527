layer_folder = get_option('prefix') / get_option('libdir') / 'layouttune'
layer_from_bindir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'), layer_folder,
  check: true).stdout().strip()

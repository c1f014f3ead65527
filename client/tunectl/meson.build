report_files = custom_target(
  input: 'report/style.css',
  output: 'report_files.c',
  command: [embed, '@OUTPUT@', 'client/tunectl/report/page.h', 'report_file',
            meson.current_source_dir() / 'report', '@INPUT@'])

tunectl_sources = files('main.c')
foreach room : ['connect', 'options', 'print', 'report', 'verbs']
  subdir(room)
endforeach

tunectl = executable('tunectl', tunectl_sources, report_files,
  c_args: ['-DUNIT_PREFIX="@0@"'.format(get_option('prefix') / 'lib'),
           '-DLAYER_FROM_BINDIR="@0@"'.format(layer_from_bindir)],
  dependencies: [variant, client],
  install: true)

install_data('completion.bash', rename: 'tunectl',
  install_dir: get_option('datadir') / 'bash-completion/completions')

configure_file(input: 'layouttune.service.in', output: 'layouttune.service',
  configuration: unit_paths, install_dir: 'lib/systemd/user')
install_data('layouttune.socket', install_dir: 'lib/systemd/user')

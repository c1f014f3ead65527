# Type=notify needs a daemon that notifies.
if not libsystemd.found()
  subdir_done()
endif

unit_paths = {'bindir': bindir, 'datadir': prefix / get_option('datadir')}
subdir('system')
subdir('user')
install_data('sysusers.conf', rename: 'layouttune.conf', install_dir: 'lib/sysusers.d')
install_data('hardening.conf', install_dir: get_option('datadir') / 'layouttune')

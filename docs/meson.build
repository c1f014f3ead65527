scdoc = find_program('scdoc', required: get_option('man'), native: true)
if scdoc.found()
  foreach page : ['tunectl.1', 'layouttune.3', 'layouttune-config.5', 'layouttuned.8']
    custom_target(
      input: 'man' / page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endforeach
endif

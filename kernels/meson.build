# embed.py OUTPUT HEADER FUNCTION FOLDER FILES...
embed = find_program('embed.py')
fs = import('fs')

header_parts = files(
  'layouttune/elements.cl',
  'layouttune/loops.cl',
  'layouttune/memory.cl',
  'layouttune/parameters.cl',
  'layouttune/pixels.cl',
  'layouttune/walks.cl',
)
kernel_files = files('copy.cl', 'layouttune.cl', 'probe.cl', 'patterns/index') + header_parts
foreach pattern : fs.read('patterns/index').split()
  foreach file : ['patterns' / pattern + '.cl', 'patterns' / pattern + '.json']
    if fs.exists(file)
      kernel_files += files(file)
    endif
  endforeach
endforeach

embedded_kernels = custom_target(
  input: kernel_files,
  output: 'embedded.c',
  command: [embed, '@OUTPUT@', 'kernels/embedded.h', 'embedded_kernel_file',
            meson.current_source_dir(), '@INPUT@'])

install_headers('layouttune.cl')
install_headers(header_parts, subdir: 'layouttune')

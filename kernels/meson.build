# embed.py OUTPUT HEADER FUNCTION FOLDER FILES...
embed = find_program('embed.py')
fs = import('fs')

header_parts = files(
  'header/layouttune/elements.cl',
  'header/layouttune/loops.cl',
  'header/layouttune/memory.cl',
  'header/layouttune/parameters.cl',
  'header/layouttune/pixels.cl',
  'header/layouttune/walks.cl',
)
kernel_files = header_parts + files(
  'header/layouttune.cl', 'internal/copy.cl', 'internal/probe.cl', 'patterns/index')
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

install_headers('header/layouttune.cl')
install_headers(header_parts, subdir: 'layouttune')

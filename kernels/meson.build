# embed.py OUTPUT HEADER FUNCTION FOLDER FILES...
embed = find_program('embed.py')
fs = import('fs')

kernel_files = files('layouttune.cl', 'patterns/index')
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

# The wheel. pip puts bindir and datadir under one prefix, as bin/ and the prefix itself, so the
# programs find each other as in any install tree, and start without Python.
package = import('python').find_installation().get_install_dir(pure: true) / 'layouttune'
install_subdir('layouttune', install_dir: package, strip_directory: true,
  exclude_directories: '__pycache__', install_tag: 'wheel')

parts = {
  'liblayouttune.so.1': [client_shared, package],
  'tunectl': [tunectl, get_option('bindir')],
  'layouttuned': [layouttuned, get_option('bindir')],
  'layouttune-worker': [worker, get_option('datadir') / 'libexec'],
  'liblayouttune-layer.so': [layer, get_option('datadir') / 'lib/layouttune'],
  'layouttune-rewrite': [rewriter, get_option('datadir') / 'libexec'],
}
copies = []
foreach name, part : parts
  copies += custom_target(input: part[0], output: name, command: ['strip', '-o', '@OUTPUT@', '@INPUT@'],
    install: true, install_dir: part[1], install_tag: 'wheel')
endforeach
alias_target('wheel', copies)

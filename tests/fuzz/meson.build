foreach name : ['import', 'message', 'recording', 'shape', 'workload']
  parsers = name == 'message' ? [schema, varlink_message] : [schema]

  test('replay-' + name, executable('replay-' + name, name + '.c', 'replay.c', dependencies: parsers),
    args: meson.current_source_dir() / 'corpus' / name / '*', protocol: 'tap')

  # Needs clang and the flags that tests/fuzz/run sets.
  executable('fuzz-' + name, name + '.c', dependencies: parsers, link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endforeach

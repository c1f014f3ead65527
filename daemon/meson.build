subdir('store')
subdir('answers')

libsystemd = dependency('libsystemd', required: get_option('systemd'))

prefix = get_option('prefix')
bindir = prefix / get_option('bindir')
libexec_from_bindir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', bindir, prefix / get_option('libexecdir'), check: true).stdout().strip()

interfaces = custom_target(
  input: files('../schema/protocol/io.layouttune.Tuner.varlink',
               '../schema/protocol/org.varlink.service.varlink'),
  output: 'interfaces.c',
  command: [embed, '@OUTPUT@', 'daemon/methods/interfaces.h', 'interface_file',
            meson.project_source_root() / 'schema/protocol', '@INPUT@'])

# Apart from the rest, so that it can be fuzzed.
varlink_message = declare_dependency(
  link_with: static_library('varlink-message', 'buffer.c', 'varlink/message.c',
    dependencies: schema),
  dependencies: schema)

layouttuned = executable('layouttuned', interfaces,
  'config.c', 'daemon.c', 'log.c', 'main.c', 'notify.c', 'worker.c',
  'devices/displays.c', 'devices/inventory.c', 'devices/scan.c', 'devices/select.c',
  'jobs/automatic.c', 'jobs/catalogue.c', 'jobs/faults.c', 'jobs/queue.c', 'jobs/record.c',
  'jobs/replay.c', 'jobs/scheduler.c', 'jobs/problem_cursor.c',
  'methods/devices.c', 'methods/dispatch.c', 'methods/import.c', 'methods/listings.c',
  'methods/probe.c', 'methods/progress.c', 'methods/query.c', 'methods/recording.c',
  'methods/retune.c', 'methods/status.c', 'methods/tune.c',
  'varlink/cache.c', 'varlink/call.c', 'varlink/listener.c', 'varlink/peer.c', 'varlink/server.c',
  c_args: [
    '-DHAVE_SYSTEMD=@0@'.format(libsystemd.found().to_int()),
    '-DLIBEXEC_FROM_BINDIR="@0@"'.format(libexec_from_bindir),
  ],
  dependencies: [answers, varlink_message, dependency('libuv'), libsystemd],
  install: true)

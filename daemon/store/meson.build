migrations = custom_target(
  input: files('../../schema/sql/1.sql', '../../schema/sql/2.sql', '../../schema/sql/3.sql'),
  output: 'migrations.c',
  command: [embed, '@OUTPUT@', 'daemon/store/database.h', 'embedded_migration',
            meson.project_source_root() / 'schema/sql', '@INPUT@'])

store_dependencies = [schema, dependency('sqlite3', version: '>=3.37')]
store = declare_dependency(
  link_with: static_library('store', migrations,
    'baselines.c', 'crashes.c', 'database.c', 'findings.c', 'import.c', 'inherit.c', 'kernels.c',
    'memo.c',
    'probes.c', 'records.c', 'results.c', 'store.c', 'workloads.c',
    dependencies: store_dependencies),
  dependencies: store_dependencies)

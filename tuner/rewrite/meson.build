# The only program that links libclang, since drivers bring an LLVM of their own.
llvm_roots = []
foreach release : [16, 17, 18, 19, 20]
  llvm_roots += '/usr/lib/llvm-@0@'.format(release)
endforeach
libclang = dependency('', required: false)
foreach prefix : llvm_roots
  if not libclang.found() and import('fs').exists(prefix / 'include/clang-c/Index.h')
    libclang = declare_dependency(
      compile_args: ['-isystem', prefix / 'include'],
      dependencies: cc.find_library('clang', dirs: prefix / 'lib'))
  endif
endforeach
if not libclang.found()
  libclang = cc.find_library('clang', has_headers: 'clang-c/Index.h')
endif

rewriter = executable('layouttune-rewrite',
  files(
    'main.c',
    'tree/nodes.c',
    'tree/operators.c',
    'tree/print.c',
    'tree/support.c',
    'tree/type.c',
    'tree/walk.c',
    'parse/builtins.c',
    'parse/condition.c',
    'parse/import_expression.c',
    'parse/import_function.c',
    'parse/import_type.c',
    'parse/macros.c',
    'parse/parse.c',
    'parse/preprocess.c',
    'parse/standard.c',
    'parse/tokens.c',
    'parse/unit.c',
    'values/expressions.c',
    'values/form.c',
    'values/integers.c',
    'values/interior.c',
    'values/loops.c',
    'values/statements.c',
    'values/variables.c',
    'passes/conversions.c',
    'passes/exits.c',
    'passes/inline.c',
    'passes/lanes.c',
    'passes/lower.c',
    'passes/merge_accesses.c',
    'passes/prune.c',
    'passes/split_accesses.c',
    'passes/split_vectors.c',
    'passes/steering.c',
    'passes/stores.c',
    'passes/trace.c',
    'steps/analyse.c',
    'steps/block.c',
    'steps/comment.c',
    'steps/facts.c',
    'steps/group.c',
    'steps/layout.c',
    'steps/storage.c',
    'steps/texel.c',
    'steps/variant.c',
    'steps/walks.c',
    'steps/whole_group.c',
  ),
  dependencies: [schema, libclang, threads, opencl.partial_dependency(compile_args: true)],
  install: true, install_dir: get_option('libexecdir'))

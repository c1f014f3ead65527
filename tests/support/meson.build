test_support = declare_dependency(
  link_with: static_library('test-support', 'device.c', dependencies: client),
  dependencies: client)

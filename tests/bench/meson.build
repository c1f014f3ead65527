executable('bench-round-trip', 'round_trip.c', dependencies: test_support)
shared_library('bench-opencv-tap', 'opencv_tap.c',
  dependencies: [opencl, cc.find_library('dl')])
executable('bench-convert', 'convert.c', dependencies: test_support)
executable('bench-launch', 'launch.c', dependencies: test_support)
executable('bench-empty-launch', 'empty_launch.c', link_with: textbook_host,
  include_directories: root, dependencies: [opencl, cc.find_library('dl')])

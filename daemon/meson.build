subdir('store')
subdir('answers')

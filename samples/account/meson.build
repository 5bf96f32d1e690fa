project('account', 'c')

racetype = dependency('racetype')
needs = [racetype, dependency('threads')]

# The dependency checks each file as it is compiled.
fixed = executable('fixed', 'main.c', 'fixed.c', dependencies: needs)
executable('faulty', 'main.c', 'faulty.c', dependencies: needs, build_by_default: false)

# `meson test` checks the program as a whole.
test('locks', find_program('racetype'), args: ['check', fixed])

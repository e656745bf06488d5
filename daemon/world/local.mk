libdaemon_a_SOURCES += \
	%D%/kinds.c %D%/kinds.h \
	%D%/prefetch.c %D%/prefetch.h \
	%D%/spawn.c %D%/spawn.h \
	%D%/world.c %D%/world.h \
	%D%/worlds.c %D%/worlds.h

SCENARIO_TESTS += tests/scenario/test_worlds.py

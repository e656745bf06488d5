libdaemon_a_SOURCES += \
	%D%/arena.c %D%/arena.h \
	%D%/runs.c %D%/runs.h

UNIT_TESTS += tests/unit/arena
tests_unit_arena_SOURCES = tests/unit/arena.c
tests_unit_arena_LDADD = $(UNIT_LIBS)

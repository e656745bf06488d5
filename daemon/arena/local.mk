libdaemon_a_SOURCES += \
	%D%/arena.c %D%/arena.h \
	%D%/runs.c %D%/runs.h

UNIT_TESTS += tests/unit/test_arena
tests_unit_test_arena_SOURCES = tests/unit/test_arena.c
tests_unit_test_arena_LDADD = $(UNIT_LIBS)

libdaemon_a_SOURCES += \
	%D%/config.h \
	%D%/editing.c %D%/editing.h \
	%D%/file.c %D%/file.h \
	%D%/land.c %D%/land.h \
	%D%/land_file.c %D%/land_file.h \
	%D%/land_scatter.c %D%/land_scatter.h \
	%D%/read.c %D%/read.h \
	%D%/replicate.c %D%/replicate.h \
	%D%/limits.h \
	%D%/tiles.c %D%/tiles.h \
	%D%/world.c %D%/world.h

UNIT_TESTS += tests/unit/test_config
tests_unit_test_config_SOURCES = tests/unit/test_config.c
tests_unit_test_config_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/config
tests_fuzz_config_SOURCES = tests/fuzz/config.c
tests_fuzz_config_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_config_LDADD = $(DAEMON_LIBS)

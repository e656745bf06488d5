libdaemon_a_SOURCES += \
	%D%/config.c %D%/config.h \
	%D%/document.c %D%/location.c %D%/path.c %D%/setting.c %D%/setting.h \
	%D%/editing.c %D%/editing.h %D%/tiles.c %D%/tiles.h \
	%D%/encoding.c %D%/encoding.h \
	%D%/file.c %D%/file.h \
	%D%/land.c %D%/land.h %D%/land_scatter.c %D%/land_scatter.h \
	%D%/quantity.c %D%/quantity.h \
	%D%/suggest.c %D%/suggest.h \
	%D%/syntax.c %D%/syntax.h \
	%D%/tree.c %D%/tree.h \
	%D%/world.c %D%/world.h

UNIT_TESTS += tests/unit/setting tests/unit/config
tests_unit_setting_SOURCES = tests/unit/setting.c
tests_unit_setting_LDADD = $(UNIT_LIBS)
tests_unit_config_SOURCES = tests/unit/config.c
tests_unit_config_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/config
tests_fuzz_config_SOURCES = tests/fuzz/config.c
tests_fuzz_config_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_config_LDADD = $(DAEMON_LIBS)

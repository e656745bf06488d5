libcommon_a_SOURCES += \
	%D%/backoff.h %D%/base.h %D%/box.h %D%/clock.h %D%/list.h %D%/srgb.h %D%/vec3.h \
	%D%/cpu.c %D%/cpu.h \
	%D%/error.c %D%/error.h \
	%D%/hash.c %D%/hash.h \
	%D%/log.c %D%/log.h \
	%D%/loop.c %D%/loop.h \
	%D%/map.c %D%/map.h \
	%D%/memory.c %D%/memory.h \
	%D%/pool.c %D%/pool.h \
	%D%/sort.c %D%/sort.h \
	%D%/text.c %D%/text.h \
	%D%/vector.c %D%/vector.h \
	%D%/whole_file.c %D%/whole_file.h

UNIT_TESTS += tests/unit/test_base
CONCURRENT_TESTS += tests/unit/test_base
tests_unit_test_base_SOURCES = tests/unit/test_base.c
tests_unit_test_base_LDADD = $(UNIT_LIBS)

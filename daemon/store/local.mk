libdaemon_a_SOURCES += \
	%D%/chores.c %D%/extents.c %D%/keep.c %D%/loader.c %D%/parts.h %D%/space.c %D%/stock.c %D%/trimmer.c \
	%D%/writer.c \
	%D%/disk.c %D%/disk.h \
	%D%/folder.c %D%/folder.h \
	%D%/pack.c %D%/pack.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/store.c %D%/store.h

UNIT_TESTS += tests/unit/test_store
CONCURRENT_TESTS += tests/unit/test_store
tests_unit_test_store_SOURCES = tests/unit/test_store.c
tests_unit_test_store_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/pack
tests_fuzz_pack_SOURCES = tests/fuzz/pack.c
tests_fuzz_pack_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_pack_LDADD = $(DAEMON_LIBS)

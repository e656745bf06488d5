libdaemon_a_SOURCES += \
	%D%/batch.c %D%/batch.h \
	%D%/disk.c %D%/disk.h \
	%D%/folder.c %D%/folder.h \
	%D%/index.c %D%/index.h \
	%D%/loader.c %D%/loader.h \
	%D%/pack.c %D%/pack.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/scan.c %D%/scan.h \
	%D%/space.c %D%/space.h \
	%D%/store.c %D%/store.h \
	%D%/trimmer.c %D%/trimmer.h \
	%D%/writer.c %D%/writer.h

UNIT_TESTS += tests/unit/test_store
CONCURRENT_TESTS += tests/unit/test_store
tests_unit_test_store_SOURCES = tests/unit/test_store.c
tests_unit_test_store_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/pack
tests_fuzz_pack_SOURCES = tests/fuzz/pack.c
tests_fuzz_pack_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_pack_LDADD = $(DAEMON_LIBS)

libcommon_a_SOURCES += \
	%D%/drftz.h %D%/index.c %D%/page.c \
	%D%/codec.h %D%/encode.c %D%/expand.c \
	%D%/cut.c %D%/cut.h %D%/cell_hashes.c %D%/dictionary.c \
	%D%/layout.c %D%/layout.h \
	%D%/pack.c %D%/pack.h %D%/unpack.c \
	%D%/paging.c %D%/paging.h %D%/index_writer.c \
	%D%/root.c %D%/root.h

UNIT_TESTS += tests/unit/test_drftz
tests_unit_test_drftz_SOURCES = tests/unit/test_drftz.c tests/fuzz/drftz.c $(SPECIMEN_FILES)
tests_unit_test_drftz_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_pack.py
EXTRA_DIST += tests/fixtures/packed-1

FUZZERS += tests/fuzz/drftz
tests_fuzz_drftz_SOURCES = tests/fuzz/drftz.c
tests_fuzz_drftz_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_drftz_LDADD = $(COMMON_LIBS)

BENCH_TOOLS += tests/bench/unpacker
tests_bench_unpacker_SOURCES = tests/bench/unpacker.c tools/bake/load.c
tests_bench_unpacker_LDADD = $(COMMON_LIBS)
BENCHES += tests/bench/packing.py
EXTRA_DIST += tests/bench/packing.py

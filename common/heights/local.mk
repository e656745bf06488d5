libcommon_a_SOURCES += %D%/heights.c %D%/heights.h

FUZZERS += tests/fuzz/heightmap
tests_fuzz_heightmap_SOURCES = tests/fuzz/heightmap.c
tests_fuzz_heightmap_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_heightmap_LDADD = $(DAEMON_LIBS)

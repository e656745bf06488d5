libdaemon_a_SOURCES += \
	%D%/answer.c %D%/answer.h \
	%D%/atlas.c %D%/atlas.h \
	%D%/boulder.c %D%/boulder.h \
	%D%/chunk.c %D%/chunk.h \
	%D%/chunk_mesh.c \
	%D%/instances.c %D%/instances.h \
	%D%/ground.c %D%/ground.h \
	%D%/growth.c %D%/growth.h \
	%D%/heightmap.c %D%/heightmap.h \
	%D%/import.c %D%/import.h \
	%D%/kinds.c %D%/kinds.h \
	%D%/land.c %D%/land.h \
	%D%/lanes.h \
	%D%/library.c %D%/library.h \
	%D%/maths.c %D%/maths.h \
	%D%/model_file.c %D%/model_file.h \
	%D%/noise.c %D%/noise.h \
	%D%/noise_avx2.c \
	%D%/obstacles.c %D%/obstacles.h \
	%D%/palette.c %D%/palette.h \
	%D%/pattern.c %D%/pattern.h \
	%D%/pose.c %D%/pose.h \
	%D%/props.c %D%/props.h \
	%D%/relief.c %D%/relief.h \
	%D%/scatter.c %D%/scatter.h \
	%D%/sculpt.c %D%/sculpt.h \
	%D%/settings.c %D%/settings.h \
	%D%/shelter.c %D%/shelter.h \
	%D%/site.h \
	%D%/square.c %D%/square.h \
	%D%/terrain.c %D%/terrain.h \
	%D%/textures.c %D%/textures.h \
	%D%/traits.c %D%/traits.h

LANDSCAPE_FILES = tests/support/landscape.c tests/support/landscape.h

UNIT_TESTS += tests/unit/test_land_chunks tests/unit/test_land_golden tests/unit/test_land_ground tests/unit/test_land_scatter
tests_unit_test_land_chunks_SOURCES = tests/unit/test_land_chunks.c $(LANDSCAPE_FILES)
tests_unit_test_land_chunks_LDADD = $(UNIT_LIBS)
tests_unit_test_land_golden_SOURCES = tests/unit/test_land_golden.c $(LANDSCAPE_FILES)
tests_unit_test_land_golden_LDADD = $(UNIT_LIBS)
tests_unit_test_land_ground_SOURCES = tests/unit/test_land_ground.c $(LANDSCAPE_FILES)
tests_unit_test_land_ground_LDADD = $(UNIT_LIBS)
tests_unit_test_land_scatter_SOURCES = tests/unit/test_land_scatter.c $(LANDSCAPE_FILES)
tests_unit_test_land_scatter_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_land.py tests/scenario/test_scatter.py
CONCURRENT_TESTS += tests/scenario/test_scatter.py

BENCHES += tests/bench/noise tests/bench/land.py
EXTRA_DIST += tests/bench/land.py
BENCH_TOOLS += tests/bench/noise tests/bench/pilot
tests_bench_noise_SOURCES = tests/bench/noise.c
tests_bench_noise_LDADD = $(DAEMON_LIBS)
tests_bench_pilot_SOURCES = tests/bench/pilot.c
tests_bench_pilot_LDADD = libworldcache.la $(DAEMON_LIBS)

FUZZERS += tests/fuzz/land
tests_fuzz_land_SOURCES = tests/fuzz/land.c
tests_fuzz_land_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_land_LDADD = $(DAEMON_LIBS)

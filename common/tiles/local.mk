libcommon_a_SOURCES += \
	%D%/chunk.c %D%/chunk.h \
	%D%/cull.c %D%/cull.h \
	%D%/grid.c %D%/grid.h \
	%D%/merge.c %D%/merge.h \
	%D%/mesh.c %D%/mesh.h \
	%D%/octree.c %D%/octree.h \
	%D%/palette.c %D%/palette.h \
	%D%/stitch.c %D%/stitch.h \
	%D%/style.c %D%/style.h \
	%D%/tables.c %D%/tables.h \
	%D%/tile.h \
	%D%/whole.c %D%/whole.h

UNIT_TESTS += tests/unit/test_tiles
tests_unit_test_tiles_SOURCES = tests/unit/test_tiles.c tests/support/structure.c tests/support/structure.h
tests_unit_test_tiles_LDADD = $(UNIT_LIBS)

BENCHES += tests/bench/tiles
BENCH_TOOLS += tests/bench/tiles
tests_bench_tiles_SOURCES = tests/bench/tiles.c tests/support/structure.c
tests_bench_tiles_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_tiles.py

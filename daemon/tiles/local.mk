libdaemon_a_SOURCES += \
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
	%D%/tile.h

UNIT_TESTS += tests/unit/tiles
tests_unit_tiles_SOURCES = tests/unit/tiles.c tests/unit/structure.c tests/unit/structure.h
tests_unit_tiles_LDADD = $(UNIT_LIBS)

BENCHES += tests/bench/tiles
BENCH_TOOLS += tests/bench/tiles
tests_bench_tiles_SOURCES = tests/bench/tiles.c tests/unit/structure.c
tests_bench_tiles_LDADD = $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/tiles.py

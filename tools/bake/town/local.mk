if HAVE_IMPORT
worldcache_bake_SOURCES += %D%/town.c %D%/town.h %D%/glb.c %D%/glb.h %D%/random.h %D%/textures.c %D%/textures.h
SCENARIO_TESTS += tests/scenario/test_town.py
BENCHES += tests/bench/town.py
BENCH_TOOLS += tests/bench/pictures tests/bench/visitor
tests_bench_pictures_SOURCES = tests/bench/pictures.c
tests_bench_pictures_LDADD = $(COMMON_LIBS)
tests_bench_visitor_SOURCES = tests/bench/visitor.c tests/bench/client.h
tests_bench_visitor_LDADD = libclient.la
endif
EXTRA_DIST += tests/bench/town.py

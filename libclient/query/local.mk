libclient_la_SOURCES += \
	%D%/capsule.c %D%/hit.h %D%/search.h %D%/vec.h %D%/walk.c \
	%D%/element.c %D%/element.h \
	%D%/gap.c %D%/gap.h \
	%D%/ray.c %D%/ray.h \
	%D%/traverse.c %D%/traverse.h %D%/descend.h %D%/eight.h \
	%D%/traverse_avx2.c %D%/traverse_neon.c %D%/traverse_scalar.c

STAGE_FILES = tests/unit/stage.c tests/unit/stage.h tests/unit/chance.h
BRUTE_FILES = tests/unit/brute.c tests/unit/brute.h

UNIT_TESTS += tests/unit/capsules tests/unit/rays tests/unit/trees tests/unit/walker
tests_unit_capsules_SOURCES = tests/unit/capsules.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_capsules_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_rays_SOURCES = tests/unit/rays.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_rays_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_trees_SOURCES = tests/unit/trees.c $(STAGE_FILES)
tests_unit_trees_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_walker_SOURCES = tests/unit/walker.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_walker_LDADD = libclient.la $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/collision.py tests/scenario/collision_threads.py
CONCURRENT_TESTS += tests/scenario/collision_threads.py
EXTRA_DIST += tests/scenario/harness/collision.py
SCENARIO_TOOLS += tests/scenario/tools/collider
tests_scenario_tools_collider_SOURCES = \
	tests/scenario/tools/collider.c tests/scenario/tools/trials.c tests/scenario/tools/trials.h $(BRUTE_FILES)
tests_scenario_tools_collider_LDADD = libclient.la $(DAEMON_LIBS)

BENCHES += tests/bench/collision.py
EXTRA_DIST += tests/bench/collision.py
if HAVE_EMBREE
BENCH_TOOLS += tests/bench/embree
tests_bench_embree_SOURCES = tests/bench/embree.c
tests_bench_embree_LDADD = libworldcache.la $(DAEMON_LIBS) $(EMBREE_LIBS)
endif

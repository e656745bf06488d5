libclient_la_SOURCES += \
	%D%/capsule.c %D%/hit.h %D%/search.h \
	%D%/walk.c %D%/escape.c %D%/walker.h \
	%D%/element.c %D%/element.h \
	%D%/gap.c %D%/gap.h \
	%D%/material.c \
	%D%/ray.c %D%/ray.h \
	%D%/traverse.c %D%/traverse.h %D%/descend.h %D%/eight.h \
	%D%/traverse_avx2.c %D%/traverse_neon.c %D%/traverse_scalar.c
libclient_la_SOURCES += libclient/markers.c include/private/markers.h

STAGE_FILES = tests/support/stage.c tests/support/stage.h tests/support/chance.h
BRUTE_FILES = tests/support/brute.c tests/support/brute.h

UNIT_TESTS += tests/unit/test_capsules tests/unit/test_rays tests/unit/test_bvhs tests/unit/test_walker
tests_unit_test_capsules_SOURCES = tests/unit/test_capsules.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_test_capsules_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_test_rays_SOURCES = tests/unit/test_rays.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_test_rays_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_test_bvhs_SOURCES = tests/unit/test_bvhs.c $(STAGE_FILES)
tests_unit_test_bvhs_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_test_walker_SOURCES = tests/unit/test_walker.c $(STAGE_FILES) $(BRUTE_FILES)
tests_unit_test_walker_LDADD = libclient.la $(UNIT_LIBS)

SCENARIO_TESTS += tests/scenario/test_collision_materials.py tests/scenario/test_markers.py
SCENARIO_TESTS += tests/scenario/test_collision.py tests/scenario/test_collision_threads.py
CONCURRENT_TESTS += tests/scenario/test_collision_threads.py
EXTRA_DIST += tests/scenario/harness/collision.py
SCENARIO_TOOLS += tests/scenario/tools/collider
tests_scenario_tools_collider_SOURCES = \
	tests/scenario/tools/collider.c tests/scenario/tools/trials.c tests/scenario/tools/trials.h $(BRUTE_FILES)
tests_scenario_tools_collider_LDADD = libclient.la $(DAEMON_LIBS)

SCENARIO_TESTS += tests/scenario/test_walker_escapes.py
SCENARIO_TOOLS += tests/scenario/tools/walker
tests_scenario_tools_walker_SOURCES = tests/scenario/tools/walker.c
tests_scenario_tools_walker_LDADD = libclient.la

BENCHES += tests/bench/collision.py
EXTRA_DIST += tests/bench/collision.py
if HAVE_BULLET
BENCH_TOOLS += tests/bench/bullet
tests_bench_bullet_SOURCES = tests/bench/bullet.cpp
tests_bench_bullet_CPPFLAGS = -I$(srcdir)/include $(subst -I,-isystem ,$(BULLET_CFLAGS))
tests_bench_bullet_LDADD = libworldcache.la $(BULLET_LIBS)
endif
if HAVE_EMBREE
BENCH_TOOLS += tests/bench/embree
tests_bench_embree_SOURCES = tests/bench/embree.c
tests_bench_embree_LDADD = libworldcache.la $(DAEMON_LIBS) $(EMBREE_LIBS)
endif

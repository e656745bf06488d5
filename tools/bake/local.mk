bin_PROGRAMS += worldcache-bake
worldcache_bake_SOURCES = \
	%D%/main.c \
	%D%/load.c %D%/load.h \
	%D%/options.c %D%/options.h \
	%D%/progress.c %D%/progress.h \
	%D%/spawn_cost.c %D%/spawn_cost.h %D%/spawn_needs.c %D%/spawn_needs.h \
	%D%/summary.c %D%/summary.h \
	%D%/import/import.h %D%/import/options.h
worldcache_bake_CPPFLAGS = $(AM_CPPFLAGS)
worldcache_bake_LDADD = $(COMMON_LIBS)

include tools/bake/heights/local.mk
include tools/bake/city/local.mk
include tools/bake/import/local.mk
include tools/bake/town/local.mk

if HAVE_IMPORT
worldcache_bake_SOURCES += \
	%D%/import/import.c \
	%D%/import/asset.c %D%/import/asset.h \
	%D%/import/convex.c %D%/import/convex.h \
	%D%/import/roles.c %D%/import/roles.h \
	%D%/import/proxy.c %D%/import/proxy.h \
	%D%/import/hlod.c %D%/import/hlod.h \
	%D%/import/cut.c %D%/import/cut.h \
	%D%/import/region.c %D%/import/region.h \
	%D%/import/region_draft.h %D%/import/region_lods.c %D%/import/region_collision.c %D%/import/region_write.c
worldcache_bake_LDADD += $(IMPORT_LIBS) $(COMMON_LIBS)
SCENARIO_TESTS += tests/scenario/test_import_regions.py tests/scenario/test_import_levels.py tests/scenario/test_import_lods.py
endif

EXTRA_DIST += common/geometry/detail.h tests/scenario/harness/baked.py tests/scenario/harness/models.py
SCENARIO_TESTS += tests/scenario/test_bake.py

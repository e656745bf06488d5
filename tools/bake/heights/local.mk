worldcache_bake_SOURCES += %D%/heights.h

if HAVE_HEIGHTS
worldcache_bake_SOURCES += %D%/heights.c %D%/grid.c %D%/grid.h %D%/png.c %D%/tiff.c
worldcache_bake_CPPFLAGS += $(TIFF_CFLAGS)
worldcache_bake_LDADD += $(TIFF_LIBS)
SCENARIO_TESTS += tests/scenario/test_heights.py
endif

libimport_a_SOURCES += %D%/obj.c %D%/obj.h %D%/mtl.c %D%/mtl.h

SCENARIO_TESTS += tests/scenario/test_import_formats.py

UNIT_TESTS += tests/unit/test_triangulate
tests_unit_test_triangulate_SOURCES = tests/unit/test_triangulate.c
tests_unit_test_triangulate_LDADD = $(IMPORT_LIBS) $(UNIT_LIBS)

FUZZERS += tests/fuzz/polygons
tests_fuzz_polygons_SOURCES = tests/fuzz/polygons.c tools/bake/load.c tools/bake/progress.c
tests_fuzz_polygons_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_polygons_LDADD = $(IMPORT_LIBS) $(COMMON_LIBS)

# The reading half of import: model files to a model whose meshes can be simplified. Each reader has a folder.
if HAVE_IMPORT
noinst_LIBRARIES += libimport.a
libimport_a_CPPFLAGS = $(AM_CPPFLAGS) $(ASSIMP_CFLAGS)
libimport_a_SOURCES = \
	%D%/model.h %D%/read.c %D%/space.h \
	%D%/parallel.c %D%/parallel.h \
	%D%/builder.c %D%/builder.h %D%/source.h \
	%D%/crash_guard.c %D%/crash_guard.h %D%/files.c %D%/files.h %D%/words.c %D%/words.h \
	%D%/phong.h %D%/polygons.c %D%/polygons.h %D%/triangulate.c %D%/triangulate.h \
	%D%/image.c %D%/image.h %D%/picture.c %D%/picture.h \
	%D%/image_levels.c %D%/image_levels.h \
	%D%/surface.c %D%/surface.h %D%/shading.c \
	%D%/distance.c %D%/distance.h \
	%D%/painted.c %D%/painted.h \
	%D%/simplify.c %D%/simplify.h \
	%D%/foliage.c %D%/foliage.h \
	%D%/snap.c %D%/snap.h \
	%D%/islands.c %D%/islands.h \
	%D%/reduce.c %D%/reduce.h \
	%D%/lod_chain.c %D%/lod_chain.h \
	%D%/texturing.c %D%/texturing.h \
	%D%/appearance.c %D%/appearance.h \
	%D%/uv_layout.c %D%/uv_layout.h \
	%D%/atlas.c %D%/atlas.h \
	%D%/maps.c %D%/maps.h
IMPORT_LIBS = libimport.a $(ASSIMP_LIBS) -lmeshoptimizer -lstdc++
SCENARIO_TESTS += tests/scenario/test_import.py tests/scenario/test_import_looks.py tests/scenario/test_inspect_at.py

include tools/bake/import/assimp/local.mk
include tools/bake/import/gltf/local.mk
include tools/bake/import/obj/local.mk
include tools/bake/import/ply/local.mk
endif
EXTRA_DIST += tests/bench/import_growth.py tests/fuzz/model.h

libimport_a_SOURCES += \
	%D%/gltf.h %D%/scene.c \
	%D%/document.c %D%/document.h %D%/open.c \
	%D%/buffer.c %D%/buffer.h \
	%D%/accessor.c %D%/accessor.h \
	%D%/draco.cpp %D%/draco.h \
	%D%/material.c %D%/material.h \
	%D%/mesh.c %D%/mesh.h

SCENARIO_TESTS += tests/scenario/test_import_gltf.py tests/scenario/test_import_textures.py

BENCHES += tests/bench/import_growth.py

FUZZERS += tests/fuzz/gltf
tests_fuzz_gltf_SOURCES = tests/fuzz/gltf.c tools/bake/load.c tools/bake/progress.c
tests_fuzz_gltf_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_gltf_LDADD = $(IMPORT_LIBS) $(COMMON_LIBS)

libcommon_a_SOURCES += \
	%D%/drft.h %D%/table.c \
	%D%/catalog.c %D%/catalog.h \
	%D%/chunks.c %D%/materials.c %D%/chunks.h \
	%D%/cursor.c %D%/cursor.h \
	%D%/hierarchy.c %D%/hierarchy.h %D%/placed_collision.c %D%/placed_collision.h \
	%D%/image_levels.c %D%/image_levels.h %D%/writer_images.c \
	%D%/markers.c %D%/markers.h \
	%D%/material_names.c %D%/material_names.h \
	%D%/mesh.c %D%/decode.c %D%/assembly.c %D%/mesh.h \
	%D%/region.c %D%/region.h \
	%D%/rules.c %D%/rules.h \
	%D%/validate.c %D%/validate.h \
	%D%/writer.c %D%/writer.h %D%/writer_layout.c %D%/writer_state.h \
	%D%/writer_optional.c %D%/writer_optional.h \
	%D%/writer_payload.c %D%/writer_payload.h

SPECIMEN_FILES = tests/support/specimen.c tests/support/specimen.h

UNIT_TESTS += tests/unit/test_drft tests/unit/test_drft_damage
tests_unit_test_drft_SOURCES = tests/unit/test_drft.c $(SPECIMEN_FILES)
tests_unit_test_drft_LDADD = $(UNIT_LIBS)
tests_unit_test_drft_damage_SOURCES = tests/unit/test_drft_damage.c tests/fuzz/drft.c $(SPECIMEN_FILES)
tests_unit_test_drft_damage_LDADD = $(UNIT_LIBS)
UNIT_TESTS += tests/unit/test_writer
tests_unit_test_writer_SOURCES = tests/unit/test_writer.c
tests_unit_test_writer_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/drft
tests_fuzz_drft_SOURCES = tests/fuzz/drft.c
tests_fuzz_drft_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_drft_LDADD = $(DAEMON_LIBS)

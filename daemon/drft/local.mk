libdaemon_a_SOURCES += \
	%D%/drft.h %D%/table.c \
	%D%/catalog.c %D%/catalog.h \
	%D%/chunks.c %D%/materials.c %D%/chunks.h \
	%D%/cursor.c %D%/cursor.h \
	%D%/mesh.c %D%/decode.c %D%/assembly.c %D%/mesh.h \
	%D%/region.c %D%/region.h \
	%D%/rules.c %D%/rules.h \
	%D%/validate.c %D%/validate.h

SPECIMEN_FILES = tests/unit/specimen.c tests/unit/specimen.h

UNIT_TESTS += tests/unit/drft tests/unit/drft_damage
tests_unit_drft_SOURCES = tests/unit/drft.c $(SPECIMEN_FILES)
tests_unit_drft_LDADD = $(UNIT_LIBS)
tests_unit_drft_damage_SOURCES = tests/unit/drft_damage.c tests/fuzz/drft.c $(SPECIMEN_FILES)
tests_unit_drft_damage_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/drft
tests_fuzz_drft_SOURCES = tests/fuzz/drft.c
tests_fuzz_drft_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_drft_LDADD = $(DAEMON_LIBS)

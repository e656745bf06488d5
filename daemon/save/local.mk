libdaemon_a_SOURCES += \
	%D%/answer.c \
	%D%/basis.c %D%/basis.h \
	%D%/change.c %D%/change.h \
	%D%/copies.c \
	%D%/database.c %D%/database.h \
	%D%/edit_days.c %D%/edit_ground.c %D%/edit_objects.c %D%/edit_things.c \
	%D%/edition.c %D%/edition.h \
	%D%/file.c %D%/file.h \
	%D%/index.c %D%/index.h \
	%D%/objects.c %D%/objects.h \
	%D%/save.c %D%/save.h \
	%D%/tiles.c %D%/tiles.h %D%/edit_tiles.c \
	%D%/transient.c

SCENARIO_TESTS += tests/scenario/test_editing.py tests/scenario/test_saving.py
CONCURRENT_TESTS += tests/scenario/test_editing.py
SCENARIO_TOOLS += tests/scenario/tools/mason
tests_scenario_tools_mason_SOURCES = tests/scenario/tools/mason.c
tests_scenario_tools_mason_LDADD = libclient.la
EXTRA_DIST += tests/scenario/harness/editing.py tests/fixtures/saves tests/bench/edits.py

UNIT_TESTS += tests/unit/test_save
tests_unit_test_save_SOURCES = tests/unit/test_save.c tests/support/landscape.c tests/support/landscape.h
tests_unit_test_save_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/batches
tests_fuzz_batches_SOURCES = tests/fuzz/batches.c
tests_fuzz_batches_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_batches_LDADD = $(DAEMON_LIBS)

BENCHES += tests/bench/edits.py
BENCH_TOOLS += tests/bench/editor
tests_bench_editor_SOURCES = tests/bench/editor.c tests/bench/client.h
tests_bench_editor_LDADD = libclient.la

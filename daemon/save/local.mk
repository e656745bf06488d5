libdaemon_a_SOURCES += \
	%D%/answer.c %D%/answer.h \
	%D%/commit.c \
	%D%/database.c %D%/database.h \
	%D%/edit_days.c %D%/edit_ground.c %D%/edit_objects.c %D%/edit_things.c %D%/edit_tiles.c \
	%D%/entry.c %D%/entry.h \
	%D%/expiry.c \
	%D%/file.c %D%/file.h \
	%D%/fingerprint.c %D%/fingerprint.h \
	%D%/index.c %D%/index.h \
	%D%/log.c %D%/log.h \
	%D%/objects.c %D%/objects.h \
	%D%/packet.c %D%/packet.h common/base/envelope.h \
	%D%/read.c \
	%D%/restore.c \
	%D%/rules.h \
	%D%/save.c %D%/save.h \
	%D%/sender.c %D%/sender.h \
	%D%/snapshot.c %D%/snapshot.h \
	%D%/staging.c %D%/staging.h \
	%D%/state.c %D%/state.h

SCENARIO_TESTS += tests/scenario/test_editing.py tests/scenario/test_saving.py tests/scenario/test_changes.py
CONCURRENT_TESTS += tests/scenario/test_editing.py tests/scenario/test_changes.py
SCENARIO_TOOLS += tests/scenario/tools/batch_sender tests/scenario/tools/relay
tests_scenario_tools_batch_sender_SOURCES = tests/scenario/tools/batch_sender.c
tests_scenario_tools_batch_sender_LDADD = libclient.la
tests_scenario_tools_relay_SOURCES = tests/scenario/tools/relay.c
tests_scenario_tools_relay_LDADD = libclient.la
EXTRA_DIST += tests/scenario/harness/editing.py tests/fixtures/saves tests/bench/edits.py tests/bench/busy_saves.py \
	tests/bench/snapshots.py

UNIT_TESTS += tests/unit/test_save tests/unit/test_save_errors tests/unit/test_changes tests/unit/test_log_golden
tests_unit_test_changes_SOURCES = tests/unit/test_changes.c tests/support/yard.c tests/support/yard.h
tests_unit_test_changes_LDADD = $(UNIT_LIBS)
tests_unit_test_log_golden_SOURCES = tests/unit/test_log_golden.c tests/support/yard.c tests/support/yard.h
tests_unit_test_log_golden_LDADD = $(UNIT_LIBS)
tests_unit_test_save_errors_SOURCES = tests/unit/test_save_errors.c tests/support/yard.c tests/support/yard.h
tests_unit_test_save_errors_LDADD = $(UNIT_LIBS)
tests_unit_test_save_SOURCES = tests/unit/test_save.c tests/support/yard.c tests/support/yard.h
tests_unit_test_save_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/batches tests/fuzz/changes tests/fuzz/snapshots
tests_fuzz_batches_SOURCES = tests/fuzz/batches.c tests/fuzz/scratch_save.c tests/fuzz/scratch_save.h
tests_fuzz_batches_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_batches_LDADD = $(DAEMON_LIBS)
tests_fuzz_changes_SOURCES = tests/fuzz/changes.c tests/fuzz/scratch_save.c tests/fuzz/scratch_save.h
tests_fuzz_changes_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_changes_LDADD = libclient.la $(DAEMON_LIBS)
tests_fuzz_snapshots_SOURCES = tests/fuzz/snapshots.c tests/fuzz/scratch_save.c tests/fuzz/scratch_save.h
tests_fuzz_snapshots_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_snapshots_LDADD = $(DAEMON_LIBS)

BENCHES += tests/bench/edits.py tests/bench/busy_saves.py tests/bench/snapshots.py
BENCH_TOOLS += tests/bench/editor
tests_bench_editor_SOURCES = tests/bench/editor.c tests/bench/client.h
tests_bench_editor_LDADD = libclient.la -lm

libdaemon_a_SOURCES += \
	%D%/backlog.c \
	%D%/block.c %D%/block.h \
	%D%/changes.c %D%/changes.h \
	%D%/claims.c %D%/claims.h \
	%D%/contents.c %D%/contents.h \
	%D%/delay.c \
	%D%/draft.c %D%/draft.h \
	%D%/frame_writer.c %D%/frame_writer.h \
	%D%/grant.c \
	%D%/images.c %D%/images.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/mailbox.c %D%/mailbox.h \
	%D%/outbox.c %D%/outbox.h \
	%D%/pass.c \
	%D%/priority.h \
	%D%/rate.h \
	%D%/reach.c %D%/reach.h \
	%D%/scheduler.c %D%/scheduler.h \
	%D%/selection.c %D%/selection.h \
	%D%/selector.c %D%/selector.h \
	%D%/serve.c \
	%D%/source.h \
	%D%/state.h \
	%D%/status.c \
	%D%/stream.h \
	%D%/swap.c \
	%D%/validate.c \
	%D%/view.c \
	%D%/world.c

UNIT_TESTS += tests/unit/test_mailbox tests/unit/test_stream tests/unit/test_stream_random
tests_unit_test_mailbox_SOURCES = tests/unit/test_mailbox.c tests/support/reader.h
tests_unit_test_mailbox_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_test_stream_SOURCES = tests/unit/test_stream.c tests/support/strip.c tests/support/strip.h \
	tests/support/stream_rig.h
tests_unit_test_stream_LDADD = libclient.la $(UNIT_LIBS)
tests_unit_test_stream_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=madvise
tests_unit_test_stream_random_SOURCES = tests/unit/test_stream_random.c tests/support/strip.c
tests_unit_test_stream_random_LDADD = $(tests_unit_test_stream_LDADD)
tests_unit_test_stream_random_LDFLAGS = $(tests_unit_test_stream_LDFLAGS)

SCENARIO_TESTS += tests/scenario/test_image_levels.py tests/scenario/test_delays.py
SCENARIO_TOOLS += tests/scenario/tools/slow_disk
tests_scenario_tools_slow_disk_SOURCES = tests/scenario/tools/slow_disk.c $(worldcached_SOURCES)
tests_scenario_tools_slow_disk_LDADD = $(DAEMON_LIBS)
tests_scenario_tools_slow_disk_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=io_uring_queue_init

FUZZERS += tests/fuzz/view_page
tests_fuzz_view_page_SOURCES = tests/fuzz/view_page.c tests/support/strip.c
tests_fuzz_view_page_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_view_page_LDADD = $(DAEMON_LIBS)

BENCHES += tests/bench/neighbours.py
EXTRA_DIST += tests/bench/neighbours.py
BENCH_TOOLS += tests/bench/bystander
tests_bench_bystander_SOURCES = tests/bench/bystander.c tests/bench/client.h
tests_bench_bystander_LDADD = libclient.la

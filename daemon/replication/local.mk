libdaemon_a_SOURCES += %D%/replica.h
EXTRA_DIST += tests/scenario/harness/fleet.py tests/scenario/harness/nats.py tests/bench/replication.py

SCENARIO_TESTS += tests/scenario/test_chaos.py tests/scenario/test_multiplayer.py tests/scenario/test_replication.py
CONCURRENT_TESTS += tests/scenario/test_chaos.py tests/scenario/test_replication.py
SCENARIO_TOOLS += tests/scenario/tools/random_editor
tests_scenario_tools_random_editor_SOURCES = tests/scenario/tools/random_editor.c
tests_scenario_tools_random_editor_LDADD = libclient.la

BENCH_TOOLS += tests/bench/replicas
tests_bench_replicas_SOURCES = tests/bench/replicas.c tests/bench/client.h
tests_bench_replicas_LDADD = libclient.la

noinst_PROGRAMS += libclient/examples/multiplayer
libclient_examples_multiplayer_SOURCES = libclient/examples/multiplayer.c
libclient_examples_multiplayer_LDADD = libworldcache.la
examples_DATA = libclient/examples/multiplayer.c

if HAVE_NATS
libdaemon_a_SOURCES += \
	%D%/jetstream.c %D%/jetstream.h \
	%D%/join.c %D%/join.h \
	%D%/messages.c %D%/messages.h \
	%D%/order.c %D%/order.h \
	%D%/outbox.c %D%/outbox.h \
	%D%/players.c %D%/players.h \
	%D%/replica.c \
	%D%/session.c %D%/session.h

UNIT_TESTS += tests/unit/test_ordering
tests_unit_test_ordering_SOURCES = tests/unit/test_ordering.c
tests_unit_test_ordering_LDADD = $(UNIT_LIBS)

BENCHES += tests/bench/replication.py

FUZZERS += tests/fuzz/replication
tests_fuzz_replication_SOURCES = tests/fuzz/replication.c
tests_fuzz_replication_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_replication_LDADD = $(DAEMON_LIBS)
endif

CHAOS_FAULTS = 1000
CHAOS_SEED = 1

.PHONY: chaos
chaos: all tests/scenario/tools/random_editor
	$(AM_TESTS_ENVIRONMENT) CHAOS_FAULTS=$(CHAOS_FAULTS) CHAOS_SEED=$(CHAOS_SEED) \
		$(PYTHON) $(srcdir)/tests/scenario/test_chaos.py

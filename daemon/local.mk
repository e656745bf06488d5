bin_PROGRAMS += worldcached
worldcached_SOURCES = %D%/main.c %D%/options.c %D%/options.h
worldcached_LDADD = $(DAEMON_LIBS)

SCENARIO_TESTS += tests/scenario/test_failing_calls.py
SCENARIO_TOOLS += tests/scenario/tools/failing
tests_scenario_tools_failing_SOURCES = tests/scenario/tools/failing.c $(worldcached_SOURCES)
tests_scenario_tools_failing_LDADD = $(DAEMON_LIBS)
tests_scenario_tools_failing_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=worlds_configure,--wrap=io_uring_queue_init

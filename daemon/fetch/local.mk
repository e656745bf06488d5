libdaemon_a_SOURCES += \
	%D%/compare.c %D%/compare.h \
	%D%/context.h %D%/fetch.h %D%/fetcher.c \
	%D%/gauge.c %D%/gauge.h \
	%D%/host.c %D%/host.h \
	%D%/http.c %D%/http.h \
	%D%/key.c %D%/key.h \
	%D%/label.c %D%/label.h \
	%D%/local.c %D%/local.h \
	%D%/origin.c %D%/origin.h \
	%D%/partial.c %D%/partial.h \
	%D%/plan.c %D%/plan.h \
	%D%/probe.c %D%/probe.h \
	%D%/queue.c %D%/queue.h \
	%D%/read.c %D%/read.h \
	%D%/remote.c %D%/remote.h \
	%D%/reply.c %D%/reply.h \
	%D%/request.c %D%/request.h \
	%D%/response.c %D%/response.h \
	%D%/restore.c %D%/restore.h \
	%D%/schedule.c %D%/schedule.h \
	%D%/spans.c %D%/spans.h \
	%D%/stamp.c %D%/stamp.h \
	%D%/url.c %D%/url.h \
	%D%/verify.c %D%/verify.h \
	%D%/version.c %D%/version.h \
	%D%/vote.c %D%/vote.h

SCENARIO_TOOLS += tests/scenario/tools/reader
tests_scenario_tools_reader_SOURCES = tests/scenario/tools/reader.c tests/scenario/tools/reader_errors.c \
	tests/scenario/tools/reader_errors.h
tests_scenario_tools_reader_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=pread,--wrap=pread64,--wrap=pwrite,--wrap=pwrite64,--wrap=ZSTD_createDCtx
tests_scenario_tools_reader_LDADD = $(DAEMON_LIBS)
EXTRA_DIST += tests/scenario/harness/link.py tests/scenario/harness/reader.py tests/scenario/harness/reading.py \
	tests/scenario/harness/quarry.py tests/scenario/harness/scripted.py
SCENARIO_TESTS += tests/scenario/test_planning.py tests/scenario/test_redirects.py tests/scenario/test_replies.py \
	tests/scenario/test_disk_cache.py tests/scenario/test_growing.py tests/scenario/test_origins.py tests/scenario/test_versions.py
SCENARIO_TESTS += tests/scenario/test_identity.py tests/scenario/test_fetch_errors.py tests/scenario/test_packed.py
EXTRA_DIST += tests/fixtures/cache-0.1.0
CONCURRENT_TESTS += tests/scenario/test_versions.py
BENCHES += tests/bench/links.py tests/bench/slow_link.py tests/bench/silent_urls.py
EXTRA_DIST += tests/bench/links.py tests/bench/slow_link.py tests/bench/silent_urls.py

UNIT_TESTS += tests/unit/test_fetch
CONCURRENT_TESTS += tests/unit/test_fetch
tests_unit_test_fetch_SOURCES = tests/unit/test_fetch.c
tests_unit_test_fetch_LDADD = $(UNIT_LIBS)

FUZZERS += tests/fuzz/multipart
tests_fuzz_multipart_SOURCES = tests/fuzz/multipart.c
tests_fuzz_multipart_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_multipart_LDADD = $(DAEMON_LIBS)

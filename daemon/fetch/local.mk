libdaemon_a_SOURCES += \
	%D%/fetch.h %D%/parts.h \
	%D%/answer.c %D%/fetcher.c %D%/local.c %D%/origin.c %D%/plan.c %D%/read.c %D%/remote.c %D%/request.c \
	%D%/schedule.c %D%/version.c \
	%D%/gauge.c %D%/gauge.h \
	%D%/http.c %D%/http.h \
	%D%/partial.c %D%/partial.h \
	%D%/queue.c %D%/queue.h \
	%D%/reply.c %D%/reply.h \
	%D%/spans.c %D%/spans.h \
	%D%/url.c %D%/url.h

SCENARIO_TOOLS += tests/scenario/tools/reader
tests_scenario_tools_reader_SOURCES = tests/scenario/tools/reader.c
tests_scenario_tools_reader_LDADD = $(DAEMON_LIBS)
EXTRA_DIST += tests/scenario/harness/reader.py

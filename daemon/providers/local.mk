libdaemon_a_SOURCES += \
	%D%/context.h \
	%D%/images.c %D%/images.h \
	%D%/inputs.c %D%/inputs.h \
	%D%/generated.h \
	%D%/loader.c %D%/loader.h \
	%D%/models.c %D%/models.h \
	%D%/object_cache.c %D%/object_cache.h \
	%D%/plain_read.c %D%/plain_read.h \
	%D%/provider.h \
	%D%/record.c %D%/record.h \
	%D%/solid.h

BENCHES += tests/bench/crowds.py
EXTRA_DIST += tests/bench/crowds.py
BENCH_TOOLS += tests/bench/crowds
tests_bench_crowds_SOURCES = tests/bench/crowds.c tests/bench/client.h
tests_bench_crowds_LDADD = libclient.la

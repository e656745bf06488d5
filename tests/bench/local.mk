# Benchmarks of the running daemon, and the programs that they start.
DAEMON_BENCHES = %D%/frames.py %D%/idle.py %D%/walk.py %D%/latency.py %D%/clients.py %D%/foci.py %D%/whole_city.py \
	%D%/large_city.py %D%/many_files.py
BENCHES += $(DAEMON_BENCHES)
EXTRA_DIST += $(DAEMON_BENCHES) %D%/kit_city.py %D%/measuring.py
CLEANFILES += %D%/kit_city.drft

BENCH_TOOLS += %D%/crowd %D%/echo %D%/filler %D%/mover %D%/taker
%C%_crowd_SOURCES = %D%/crowd.c %D%/client.h
%C%_crowd_LDADD = libclient.la
%C%_echo_SOURCES = %D%/echo.c %D%/client.h
%C%_filler_SOURCES = %D%/filler.c
%C%_mover_SOURCES = %D%/mover.c %D%/client.h
%C%_mover_LDADD = libclient.la
%C%_taker_SOURCES = %D%/taker.c %D%/client.h
%C%_taker_LDADD = libclient.la
%C%_taker_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

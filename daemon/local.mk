bin_PROGRAMS += worldcached
worldcached_SOURCES = %D%/main.c %D%/options.c %D%/options.h
worldcached_LDADD = $(DAEMON_LIBS)

libdaemon_a_SOURCES += \
	%D%/peer.c %D%/peer.h \
	%D%/server.c %D%/server.h \
	%D%/socket.c %D%/socket.h \
	%D%/wire.c %D%/wire.h

FUZZERS += tests/fuzz/messages
tests_fuzz_messages_SOURCES = tests/fuzz/messages.c
tests_fuzz_messages_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_messages_LDADD = $(DAEMON_LIBS)

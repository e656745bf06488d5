libdaemon_a_SOURCES += \
	%D%/peer.c %D%/peer.h \
	%D%/server.c %D%/server.h \
	%D%/socket.c %D%/socket.h \
	%D%/wire.c %D%/wire.h

libdaemon_a_SOURCES += \
	%D%/cache.c \
	%D%/catalog.c \
	%D%/commands.c %D%/commands.h \
	%D%/land.c \
	%D%/prefetch.c \
	%D%/refresh.c \
	%D%/status.c

libdaemon_a_SOURCES += \
	%D%/asker.c %D%/asker.h \
	%D%/backups.c \
	%D%/cache.c \
	%D%/catalog.c \
	%D%/changes.c \
	%D%/commands.c %D%/commands.h \
	%D%/edits.c %D%/edits.h \
	%D%/land.c \
	%D%/prefetch.c \
	%D%/refresh.c \
	%D%/status.c \
	%D%/watch.c

libdaemon_a_SOURCES += \
	%D%/arena.c %D%/arena.h \
	%D%/runs.c %D%/runs.h

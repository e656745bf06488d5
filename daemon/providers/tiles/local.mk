libdaemon_a_SOURCES += \
	%D%/mirror.c %D%/mirror.h \
	%D%/source.c %D%/source.h \
	%D%/task.c

libdaemon_a_SOURCES += \
	%D%/objects.c

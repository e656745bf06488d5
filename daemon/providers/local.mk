libdaemon_a_SOURCES += \
	%D%/context.h \
	%D%/inputs.c %D%/inputs.h \
	%D%/provider.h \
	%D%/record.c %D%/record.h \
	%D%/solid.h

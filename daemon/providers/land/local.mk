libdaemon_a_SOURCES += \
	%D%/chunks.c \
	%D%/images.c \
	%D%/pack.c \
	%D%/provider.c %D%/provider.h \
	%D%/solids.c \
	%D%/source.c %D%/source.h

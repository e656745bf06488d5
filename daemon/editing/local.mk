libdaemon_a_SOURCES += \
	%D%/census.c %D%/census.h \
	%D%/commit.c \
	%D%/editor.c %D%/editor.h \
	%D%/open.c

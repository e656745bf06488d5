libdaemon_a_SOURCES += \
	%D%/chunks.c \
	%D%/edits.c %D%/edits.h \
	%D%/images.c \
	%D%/load.c %D%/load.h \
	%D%/models.c %D%/models.h \
	%D%/pack.c \
	%D%/provider.c %D%/provider.h \
	%D%/realm.c %D%/realm.h \
	%D%/solids.c \
	%D%/source.c %D%/source.h

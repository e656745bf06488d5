libdaemon_a_SOURCES += \
	%D%/chores.c %D%/loader.c %D%/parts.h %D%/space.c %D%/stock.c %D%/writer.c \
	%D%/disk.c %D%/disk.h \
	%D%/folder.c %D%/folder.h \
	%D%/pack.c %D%/pack.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/store.c %D%/store.h

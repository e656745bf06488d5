libdaemon_a_SOURCES += \
	%D%/editor.c %D%/editor.h %D%/internal.h %D%/outcome.c %D%/schedule.c \
	%D%/object_read.c %D%/object_read.h \
	%D%/object_tree.c %D%/object_tree.h \
	%D%/queue.c %D%/queue.h \
	%D%/writer.c %D%/writer.h

libdaemon_a_SOURCES += \
	%D%/answer.c \
	%D%/basis.c %D%/basis.h \
	%D%/change.c %D%/change.h \
	%D%/copies.c \
	%D%/database.c %D%/database.h \
	%D%/edit_days.c %D%/edit_ground.c %D%/edit_objects.c %D%/edit_things.c \
	%D%/edition.c %D%/edition.h \
	%D%/file.c %D%/file.h \
	%D%/index.c %D%/index.h \
	%D%/objects.c %D%/objects.h \
	%D%/save.c %D%/save.h \
	%D%/transient.c

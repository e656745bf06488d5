libdaemon_a_SOURCES += \
	%D%/context.h \
	%D%/inputs.c %D%/inputs.h \
	%D%/generated.h \
	%D%/loader.c %D%/loader.h \
	%D%/models.c %D%/models.h \
	%D%/object_cache.c %D%/object_cache.h \
	%D%/provider.h \
	%D%/record.c %D%/record.h \
	%D%/solid.h

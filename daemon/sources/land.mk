libdaemon_a_SOURCES += \
	%D%/land.c %D%/land.h \
	%D%/land_chunks.c %D%/land_images.c %D%/land_pack.c %D%/land_solids.c \
	%D%/land_load.c %D%/land_load.h \
	%D%/land_models.c %D%/land_models.h \
	%D%/land_realm.c %D%/land_realm.h \
	%D%/land_source.c %D%/land_source.h

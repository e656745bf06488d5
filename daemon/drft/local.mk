libdaemon_a_SOURCES += \
	%D%/drft.h %D%/table.c \
	%D%/catalog.c %D%/catalog.h \
	%D%/chunks.c %D%/materials.c %D%/chunks.h \
	%D%/cursor.c %D%/cursor.h \
	%D%/mesh.c %D%/decode.c %D%/assembly.c %D%/mesh.h \
	%D%/region.c %D%/region.h \
	%D%/rules.c %D%/rules.h \
	%D%/validate.c %D%/validate.h

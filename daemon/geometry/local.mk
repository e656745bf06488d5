libdaemon_a_SOURCES += \
	%D%/attribute.h \
	%D%/bounds.c %D%/bounds.h \
	%D%/expand.c %D%/expand.h \
	%D%/kernel.h %D%/kernel_scalar.c \
	%D%/mesh_block.c %D%/mesh_block.h \
	%D%/piece.c %D%/piece.h

libimport_a_SOURCES += %D%/obj.c %D%/obj.h %D%/mtl.c %D%/mtl.h

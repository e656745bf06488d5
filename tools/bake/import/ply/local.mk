libimport_a_SOURCES += %D%/ply.c %D%/ply.h %D%/elements.c %D%/elements.h

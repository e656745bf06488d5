libclient_la_SOURCES += %D%/batch.c %D%/batch.h %D%/edits.c %D%/saved.c %D%/saved.h %D%/tiles.c

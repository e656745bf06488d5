libclient_la_SOURCES += %D%/ask.c %D%/ask.h %D%/hollows.c %D%/lookup.c

libdaemon_a_SOURCES += %D%/fetch.h

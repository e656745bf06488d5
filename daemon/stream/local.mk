libdaemon_a_SOURCES += %D%/priority.h %D%/source.h

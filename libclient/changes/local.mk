libclient_la_SOURCES += %D%/apply.c %D%/changes.c %D%/changes.h %D%/proposal.c %D%/snapshot.c %D%/watch.c
pkginclude_HEADERS += include/worldcache/changes.h
noinst_HEADERS += include/private/changes.h

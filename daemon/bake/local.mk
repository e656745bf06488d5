libdaemon_a_SOURCES += \
	daemon/drft/writer.c daemon/drft/writer.h daemon/drft/writer_layout.c daemon/drft/writer_state.h \
	daemon/drft/writer_payload.c daemon/drft/writer_payload.h \
	%D%/save.c %D%/save.h

bin_PROGRAMS += worldcache-bake
worldcache_bake_SOURCES = \
	%D%/main.c \
	%D%/options.c %D%/options.h \
	%D%/progress.c %D%/progress.h \
	%D%/shape.c %D%/shape.h \
	%D%/city.c %D%/city.h %D%/city_rules.c \
	%D%/city_block.c %D%/city_block.h %D%/city_buildings.c %D%/city_streets.c \
	%D%/city_kit.c %D%/city_kit.h %D%/city_pictures.c
worldcache_bake_LDADD = $(DAEMON_LIBS)

EXTRA_DIST += conf/city-rules.yaml

noinst_PROGRAMS += %D%/frames %D%/server
%C%_frames_SOURCES = %D%/frames.c
%C%_frames_LDADD = libworldcache.la
%C%_server_SOURCES = %D%/server.c
%C%_server_LDADD = libworldcache.la -lm

examplesdir = $(docdir)/examples
dist_examples_DATA = %D%/frames.c %D%/server.c
enginedir = $(examplesdir)/engine
dist_engine_DATA = %D%/engine/bullet_world.hpp %D%/engine/game.cpp %D%/engine/osg_world.hpp

SCENARIO_TESTS += tests/scenario/test_game_server.py tests/scenario/test_engine.py

noinst_PROGRAMS += %D%/frames
%C%_frames_SOURCES = %D%/frames.c
%C%_frames_LDADD = libworldcache.la

examplesdir = $(docdir)/examples
dist_examples_DATA = %D%/frames.c %D%/vertices.py

# The static archive is one object whose only global names are the public ones, so that none clashes with a game's.
lib_LIBRARIES = libworldcache.a
libworldcache_a_SOURCES =
libworldcache_a_LIBADD = %D%/sealed.o
CLEANFILES += %D%/sealed.o

%D%/sealed.o: libclient.la
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@.all -Wl,--whole-archive $(LT_OBJDIR)/libclient.a && \
		$(OBJCOPY) --wildcard --keep-global-symbol='wc_*' $@.all $@ && rm $@.all

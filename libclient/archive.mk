# The static archive is one object whose only global names are the public ones, so that none clashes with a game's.
lib_LIBRARIES = libworldcache.a
libworldcache_a_SOURCES =
libworldcache_a_LIBADD = %D%/sealed.o
CLEANFILES += %D%/sealed.o

%D%/sealed.o: libclient.la
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@.all -Wl,--whole-archive $(LT_OBJDIR)/libclient.a && \
		$(OBJCOPY) --wildcard --keep-global-symbol='wc_*' $@.all $@ && rm $@.all

# For pkg-config --static: see worldcache.pc.in.
archivedir = $(libdir)/worldcache
archive_DATA = libworldcache.a
pkgconfig_DATA += %D%/worldcache-libdir.pc
CLEANFILES += %D%/worldcache-libdir.pc

%D%/worldcache-libdir.pc: %D%/worldcache.pc
	$(AM_V_GEN){ sed '/^$$/q' $<; printf '%s\n' 'Name: worldcache-libdir' \
		'Description: Where libworldcache lies. Ask for worldcache instead' 'Version: $(PACKAGE_VERSION)' \
		'Libs: -L$${libdir} @PC_RPATH@'; } >$@

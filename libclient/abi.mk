# The released ABI, as libabigail reads it from the library's debugging information.
EXTRA_DIST += %D%/worldcache.abi %D%/worldcache.abignore
CLEANFILES += %D%/found.abi

%D%/found.abi: libworldcache.la
	$(AM_V_GEN)abidw --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-architecture --no-elf-needed \
		--type-id-style hash $(addprefix --header-file $(srcdir)/,$(pkginclude_HEADERS)) --drop-private-types \
		--drop-undefined-syms --exported-interfaces-only --out-file $@.new .libs/libworldcache.so
	@grep -q "class-decl name='wc_frame' size" $@.new || { rm $@.new; echo 'The ABI needs a build with -g' >&2; exit 1; }
	@mv $@.new $@

.PHONY: check-abi renew-abi

check-abi: %D%/found.abi
	abidiff --no-default-suppression --no-added-syms --suppressions $(srcdir)/%D%/worldcache.abignore \
		$(srcdir)/%D%/worldcache.abi $<

renew-abi: %D%/found.abi
	cp $< $(srcdir)/%D%/worldcache.abi

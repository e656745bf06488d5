# The manual, and man pages made from it, from each program's --help and from the header.

MANUAL = $(wildcard $(srcdir)/%D%/*.md $(srcdir)/%D%/*.png)
MANUAL_DIR = $(DESTDIR)$(docdir)/docs
dist_doc_DATA = README.md CHANGELOG.md

if HAVE_MAN
man_MANS = man/worldcached.8 man/worldcache.yaml.5 man/worldcachectl.1 man/worldcache-bake.1 man/libworldcache.3
if HAVE_VIEWER
man_MANS += man/worldcache-view.1
endif
# So that "man wc_connect" finds the library's page.
FUNCTIONS = $(shell sed -n 's/^ *\(wc_[a-z0-9_]*\);.*/\1/p' $(srcdir)/libclient/worldcache.map)
endif
CLEANFILES += $(man_MANS)

MAN_GENERATOR = $(srcdir)/%D%/man/generate.py
# Takes the page's summary, and reads the rule's other prerequisites.
generate_man = $(AM_V_GEN)$(MKDIR_P) man && $(PYTHON) $(MAN_GENERATOR) --version $(VERSION) --docs '$(docdir)' \
	--pages $(man_MANS) --page $@ --summary '$(1)' $(filter-out %.py $(addprefix %,$(pkginclude_HEADERS)),$^) >$@.new && mv $@.new $@

man/worldcached.8: worldcached$(EXEEXT) %D%/service.md $(MAN_GENERATOR)
	$(call generate_man,stream worlds into shared memory)
man/worldcache.yaml.5: %D%/config.md $(MAN_GENERATOR)
	$(call generate_man,the config of worldcached)
man/worldcachectl.1: worldcachectl$(EXEEXT) $(MAN_GENERATOR)
	$(call generate_man,ask and tell worldcached)
man/worldcache-bake.1: worldcache-bake$(EXEEXT) $(MAN_GENERATOR)
	$(call generate_man,make and inspect .drft files)
man/worldcache-view.1: worldcache-view$(EXEEXT) $(MAN_GENERATOR)
	$(call generate_man,fly and walk through a streamed world)
man/libworldcache.3: include/worldcache.h $(pkginclude_HEADERS) $(MAN_GENERATOR)
	$(call generate_man,read streamed worlds in place)

INSTALL_DATA_HOOKS += install-manual
UNINSTALL_HOOKS += uninstall-manual

install-manual:
	$(MKDIR_P) '$(MANUAL_DIR)' '$(DESTDIR)$(mandir)/man3'
	$(INSTALL_DATA) $(MANUAL) '$(MANUAL_DIR)'
	for name in $(FUNCTIONS); do ln -sf libworldcache.3 '$(DESTDIR)$(mandir)'/man3/$$name.3 || exit; done

uninstall-manual:
	for name in $(notdir $(MANUAL)); do rm -f '$(MANUAL_DIR)'/$$name; done
	for name in $(FUNCTIONS); do rm -f '$(DESTDIR)$(mandir)'/man3/$$name.3; done

EXTRA_DIST += %D%/gather.sh
SCENARIO_TESTS += tests/scenario/test_bundle.py

.PHONY: bundle
bundle: worldcached$(EXEEXT) worldcachectl$(EXEEXT) libworldcache.la libworldcache.a
	$(AM_V_GEN)rm -rf bundle && $(MKDIR_P) bundle/bin bundle/lib bundle/include/worldcache
	$(AM_V_at)$(INSTALL) -s worldcached$(EXEEXT) worldcachectl$(EXEEXT) bundle/bin
	$(AM_V_at)$(INSTALL) -s $(LT_OBJDIR)/libworldcache.so $(LT_OBJDIR)/libworldcache.so.0 bundle/lib
	$(AM_V_at)$(INSTALL_DATA) libworldcache.a bundle/lib
	$(AM_V_at)$(INSTALL_DATA) $(addprefix $(srcdir)/,$(include_HEADERS)) bundle/include
	$(AM_V_at)$(INSTALL_DATA) $(addprefix $(srcdir)/,$(pkginclude_HEADERS)) bundle/include/worldcache
	$(AM_V_at)$(call write_cmake_files,bundle/lib/cmake/worldcache,../include)
	$(AM_V_at)$(srcdir)/%D%/gather.sh bundle $(VERSION)

mostlyclean-local:
	rm -rf bundle

# The default config, its examples, and completion for bash.

exampledir = $(docdir)/conf
dist_example_DATA = %D%/worldcache.yaml %D%/city.yaml %D%/land.yaml %D%/game-server.yaml %D%/city-rules.yaml

SCENARIO_TESTS += tests/scenario/test_conf.py

DEFAULT_CONFIG = $(srcdir)/%D%/worldcache.yaml
INSTALLED_CONFIG = $(DESTDIR)$(sysconfdir)/worldcache/worldcache.yaml

completiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += %D%/completion.bash

INSTALL_DATA_HOOKS += install-conf
UNINSTALL_HOOKS += uninstall-conf

# A config that someone has edited is neither replaced nor removed.
install-conf:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/worldcache' '$(DESTDIR)$(completiondir)'
	test -e '$(INSTALLED_CONFIG)' || $(INSTALL_DATA) $(DEFAULT_CONFIG) '$(INSTALLED_CONFIG)'
	for name in $(bin_PROGRAMS); do \
		$(INSTALL_DATA) $(srcdir)/%D%/completion.bash '$(DESTDIR)$(completiondir)'/$$name || exit; \
	done

uninstall-conf:
	if cmp -s $(DEFAULT_CONFIG) '$(INSTALLED_CONFIG)'; then rm '$(INSTALLED_CONFIG)'; fi
	for name in $(bin_PROGRAMS); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done

CMAKE_FILES = worldcache-config.cmake worldcache-config-version.cmake
EXTRA_DIST += %D%/worldcache-config.cmake.in %D%/worldcache-config-version.cmake.in
INSTALL_DATA_HOOKS += install-cmake
UNINSTALL_HOOKS += uninstall-cmake

# Takes the folder to write, and the way from the library's folder to the header's.
write_cmake_files = $(MKDIR_P) $(1) && for name in $(CMAKE_FILES); do \
	sed -e "s|[@]include_from_lib@|$(2)|" -e 's|[@]version@|$(VERSION)|' $(srcdir)/%D%/$$name.in >$(1)/$$name && \
	chmod 644 $(1)/$$name || exit; done

install-cmake:
	$(call write_cmake_files,'$(DESTDIR)$(libdir)/cmake/worldcache',$$(realpath -ms --relative-to='$(libdir)' '$(includedir)'))

uninstall-cmake:
	for name in $(CMAKE_FILES); do rm -f '$(DESTDIR)$(libdir)'/cmake/worldcache/$$name; done

EXTRA_DIST += %D%/changelog %D%/clean %D%/control %D%/rules %D%/source/format %D%/libworldcache-dev.install \
	%D%/libworldcache0.install %D%/worldcache-tools.install %D%/worldcached.install

# Builds in a copy of the sources, as the tarball has them, and leaves the packages in packages/.
.PHONY: deb
deb: distdir
	rm -rf packages && mkdir packages && mv $(distdir) packages/
	cd packages/$(distdir) && test "$$(dpkg-parsechangelog -S Version)" = $(VERSION) && \
		env -u MAKEFLAGS -u MAKELEVEL DEB_BUILD_OPTIONS="noautodbgsym $$DEB_BUILD_OPTIONS" dpkg-buildpackage -b -uc
	rm -rf packages/$(distdir)

distclean-local:
	rm -rf packages

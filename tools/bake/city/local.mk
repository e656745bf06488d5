worldcache_bake_SOURCES += \
	%D%/city.c %D%/city.h %D%/rules.c %D%/rules.h \
	%D%/block.c %D%/block.h %D%/buildings.c %D%/buildings.h %D%/streets.c %D%/streets.h \
	%D%/kit.c %D%/kit.h %D%/textures.c %D%/shape.c %D%/shape.h

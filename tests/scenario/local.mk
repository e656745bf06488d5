EXTRA_DIST += %D%/harness/__init__.py %D%/harness/city.py %D%/harness/daemon.py %D%/harness/drft.py \
	%D%/harness/nginx.py %D%/harness/programs.py
CLEANFILES += %D%/cities/*

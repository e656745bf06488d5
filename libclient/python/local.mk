EXTRA_DIST += %D%/pyproject.toml %D%/worldcache/py.typed %D%/worldcache/__init__.py %D%/worldcache/abi.py \
	%D%/worldcache/client.py %D%/worldcache/connection.py %D%/worldcache/constants.py %D%/worldcache/edit.py \
	%D%/worldcache/errors.py %D%/worldcache/frame.py %D%/worldcache/view.py \
	tests/scenario/python/test_package.py
SCENARIO_TESTS += tests/scenario/test_python.py

"""The baked city, made once for all the tests of a build."""
import fcntl

from .programs import BUILD, program, run


def city(side=None):
    """The path of a city of side x side regions of 100 m around the origin, 22 by default. Do not change the file."""
    folder = BUILD / "tests" / "scenario" / "cities"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"city{side or ''}.drft"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists() or path.stat().st_mtime < program("worldcache-bake").stat().st_mtime:
            run("worldcache-bake", "city", "-o", path, *(["--side", side] if side else []))
    return path

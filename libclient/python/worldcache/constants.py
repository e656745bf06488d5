"""The constants of worldcache.h, without their prefixes."""
from enum import IntEnum, IntFlag


class Result(IntEnum):
    INVALID = 1
    TIMED_OUT = 2
    NO_DAEMON = 3
    DENIED = 4
    VERSION = 5
    NOT_FOUND = 6
    LIMIT = 7
    TOO_LARGE = 8
    FAILED = 9
    SYSTEM = 10
    GAP = 11
    DIVERGED = 12


class Want(IntFlag):
    DRAWING = 1
    IMAGES = 2
    COLLISION = 4


class Detail(IntEnum):
    BY_SCREEN = 0
    COARSEST = 1
    FINEST = 2


class State(IntFlag):
    ANSWERED = 1
    PLAYABLE = 2
    SETTLED = 4
    COMPLETE = 8
    TOO_LARGE = 16
    FAILED = 32
    GAVE_UP_DETAIL = 64
    GAVE_UP_IMAGES = 128
    GAVE_UP_REACH = 256


class Answer(IntEnum):
    MISS = 0
    HIT = 1
    NOT_RESIDENT = 2
    BAD_QUERY = 3


class Kind(IntFlag):
    STATIC = 1
    PROP = 2
    HULL = 4
    TERRAIN = 8
    SCATTER = 16
    SHELTER = 32
    OBJECT = 64
    TILE = 128
    ALL = 0x7FFFFFFF


class TileShape(IntEnum):
    EMPTY = 0
    CUBE = 1
    WEDGE = 2
    OUTER_CORNER = 3
    INNER_CORNER = 4
    SLAB = 5

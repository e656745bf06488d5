"""A world of random vertices, which no disk cache can compress and no wrong byte can hide in."""
import random
import struct

from . import Scenario, client, drft, run

REGION_BYTES = 80_000  # about, in the file; a third of that is left after compression


class Quarry:
    """A row of regions of 100 m along x, from the origin. Another `seed` gives other bytes of the same length,
    and the region that is `edited` has other vertices."""

    def __init__(self, regions=8, seed=1, edited=None):
        self.regions = regions
        self.positions = []
        self.file = drft.File("quarry", (0, -1, 0, 100 * regions, 10, 100))
        chance = random.Random(seed)
        for number in range(regions):
            x = 100 * number
            floor = (x, -1, 0, x + 100, 0, 100)
            positions = [value for _ in range(REGION_BYTES // 40)
                         for value in (x + 100 * chance.random(), 10 * chance.random(), 100 * chance.random())]
            if number == edited:
                positions.reverse()
                positions[::3], positions[2::3] = positions[2::3], positions[::3]
            self.positions.append(list(struct.unpack(f"<{len(positions)}f", drft.f32(*positions))))
            first = self.file.mesh_count
            self.file.region(number, (x, -1, 0, x + 100, 10, 100), [(0, [first]), (4, [first + 1])],
                             collision=drft.box_triangles(floor))
            self.file.mesh(positions, [0, 1, 2])
            self.file.box(floor)


def middle(region):
    return 100 * region + 50, 2, 50


def at(region):
    """The options of worldcachectl that name that region alone."""
    return "--at", "{},{},{}".format(*middle(region)), "--radius", 10


class Quarrying(Scenario):
    is_packed = False

    def quarry(self, regions=8, seed=1, name="quarry.drft", edited=None):
        """Writes a Quarry into the test's folder, under that name even if it is packed."""
        quarry = Quarry(regions, seed, edited)
        quarry.path = quarry.file.write(self.folder / name)
        if self.is_packed:
            packed = quarry.path.with_suffix(".drftz")
            run("worldcache-bake", "pack", quarry.path, "-o", packed)
            packed.replace(quarry.path)
        return quarry

    def assert_serves(self, daemon, quarry, regions=None, world="quarry"):
        """Visits each of the regions, or all, and compares its vertices with those that were written."""
        with client.Client(daemon) as player:
            view = player.view(world, detail=client.FINEST, lookahead_s=0, collision_m=10)
            for region in range(quarry.regions) if regions is None else regions:
                view.move(middle(region), 10)
                view.wait(client.COMPLETE)
                meshes = [draw.positions for draw in view.look(client.CONTENTS).draws]
                self.assertTrue(quarry.positions[region] in meshes, f"region {region} has the wrong vertices")

    def packs(self):
        return sorted((self.folder / "cache" / "v1").glob("*.pack"))

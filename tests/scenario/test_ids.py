"""Ids follow content: what a new version of a file changes in frames, and what the daemon builds again."""
import itertools
import os

from harness import Scenario, drft, main, run, wait_until
from harness.client import CONTENTS, GROUP, PLACEMENTS, REGION, SETTLED

PROGRESSIVE, PLACED_SHAPES = 1, 4
SIDE = 4


def street(raised=None, inserted=False, repainted=False, vertices=8):
    """Regions along x under two groups. Each has a house made of pieces, a textured wall, a prop and placed collision.

    The house of region `raised` is taller. With `inserted`, a mesh, an image and a shape come before all the others.
    """
    file = drft.File("street", (0, -1, 0, 100 * SIDE, 20, 100))
    positions, indices = drft.box_triangles((0, 0, 0, 1, 1, 1))
    materials = []

    def add(mesh, name, image=-1):
        materials.append((name, (1, 1, 1), image + inserted if image >= 0 else -1))
        return mesh
    if inserted:
        add(file.piece(*drft.TRIANGLE), "spare")
        file.image("spare", 2, 1, bytes(8))
        file.shape(*drft.TRIANGLE)
    file.image("brick", 1, 1, bytes([9, 9, 9, 99 if repainted else 9]))
    file.image("slate", 1, 1, bytes([7, 7, 7, 7]))
    file.shape(positions, indices)
    cube = add(file.piece(positions, indices), "cube")
    post = add(file.box((0, 0, 0, 1, 3, 1)), "post")
    proxies = []
    for number in range(SIDE):
        x, height = 100 * number, 12 if number == raised else 10
        house = drft.placement((x + 10, 0, 10), (height, height, height))
        file.region(number, (x, -1, 0, x + 100, 20, 100), [(0, range(file.mesh_count, file.mesh_count + 3))],
                    props=[(post, [drft.translation(x, 0, 50)])], occluders=[(x + 11, 1, 11, x + 12, 2, 12)],
                    collision=drft.box_triangles((x + 10, 0, 10, x + 10 + height, height, 10 + height)))
        add(file.assembly([(cube, house)]), "house")
        wall, faces = drft.box_triangles((x, 0, 90, x + 50, 2, 91))
        add(file.mesh((wall * vertices)[:3 * vertices], faces), "wall", int(number > 0))
        add(file.mesh(*drft.TRIANGLE), "the same in every region")
        file.placed_collision([(inserted, 0, house)])
    for first in 0, 2:
        height = 12 if raised in (first, first + 1) else 10
        proxies.append(file.proxy(*drft.box_triangles((100 * first, 0, 0, 100 * first + 200, height, 20))))
    file.hierarchy([(n, (200 * n, -1, 0, 200 * n + 200, 20, 100), 2, proxies[n], [2 * n, 2 * n + 1]) for n in (0, 1)])
    file.materials(materials)
    return file


def ids(frame):
    """As `came` and `went` have them."""
    found = {(kind, getattr(draw, field)) for draw in frame.draws
             for kind, field in enumerate(("id", "mesh_id", "instances_id", "material_id"), 1)}
    found |= {(5, image.id) for image in frame.images} | {(6, shape.id) for shape in frame.shapes}
    return {each for each in found if each[1]}


def owners(frame, changes):
    """What the draws, images and shapes among some changes are, by name and region."""
    changed = {number for _, number in changes}
    return ({(draw.material_name, frame.cells[draw.cell].number) for draw in frame.draws if draw.id in changed}
            | {image.name for image in frame.images if image.id in changed}
            | {("shape", shape.bounds[0] // 100) for shape in frame.shapes if shape.id in changed})


class Versions:
    """For files with hashes and without."""

    def start(self, file, **world):
        self.path, self.published = self.folder / "street", 0
        self.publish(file)
        self.served = self.daemon({"town": {"url": self.nginx().url("street"), **world}})
        self.player = self.client(self.served)

    def publish(self, file):
        self.published += 1
        written = self.convert(file.write(self.folder / "next.drft"))
        os.utime(written, (1e9 + self.published,) * 2)
        written.replace(self.path)

    def watch(self, at=(200, 2, 50), **options):
        view = self.player.view("town", collision_m=500, **options)
        return view, view.settle(at, 5000, depth=CONTENTS)

    def replace(self, file, *views):
        """Each view's next frame."""
        revisions = [view.progress().revision for view in views]
        self.publish(file)
        self.served.ctl("refresh", "town")
        for view, revision in zip(views, revisions):
            wait_until(lambda: view.progress().revision > revision, "the new version")
            view.wait(SETTLED)
        return [view.look(CONTENTS) for view in views]

    def test_an_edit_changes_one_house_and_what_stands_in_for_it(self):
        self.start(street())
        (near, before), (far, far_before) = self.watch(), self.watch((200, 2, 3000))
        self.assertEqual([{cell.kind for cell in frame.cells} for frame in (before, far_before)], [{REGION}, {GROUP}])
        after, far_after = self.replace(street(raised=2, inserted=True), near, far)
        self.assertEqual({tuple(change) for change in after.went}, ids(before) - ids(after))
        self.assertEqual(owners(before, after.went), {("house", 2), ("shape", 2)})
        self.assertEqual(owners(after, after.came), {("house", 2), ("shape", 2), "spare"})
        self.assertEqual(owners(far_before, far_after.went), {("", 1)})
        for old, new, number in (before, after, 2), (far_before, far_after, 1):
            self.assertEqual([cell.number for cell, a, b in zip(new.cells, old.cell_ids, new.cell_ids) if a != b],
                             [number])
        self.assertEqual({image.name: image.index for image in after.images}, {"spare": 0, "brick": 1, "slate": 2})

    def test_a_repainted_image_changes_the_materials_that_use_it_and_no_mesh(self):
        self.start(street())
        view, before = self.watch(delivery=PLACEMENTS, flags=PLACED_SHAPES)
        after, = self.replace(street(repainted=True, inserted=True), view)
        self.assertEqual(owners(before, after.went), {("wall", 0), "brick"})
        self.assertEqual(sorted(kind for kind, _ in after.went), [1, 4, 5])
        self.assertEqual({draw.albedo_map for draw in after.draws} - {0},
                         {image.id for image in after.images if image.name != "spare"})


class WithoutHashes(Versions, Scenario):
    def convert(self, path):
        return path

    def test_a_touch_changes_no_id_even_of_meshes_that_were_drawn_as_they_grew(self):
        self.start(street(vertices=8000))
        view, before = self.watch(flags=PROGRESSIVE)
        for _ in range(2):
            after, = self.replace(street(vertices=8000), view)
            self.assertEqual((after.came, after.went, ids(after), after.cell_ids),
                             ([], [], ids(before), before.cell_ids))


class Packed(Versions, Scenario):
    def convert(self, path):
        run("worldcache-bake", "pack", path, "-o", path.with_suffix(".drftz"))
        return path.with_suffix(".drftz")

    def built_by(self, file, view):
        before = self.served.status()["blocks_built"]
        frame, = self.replace(file, view)
        return self.served.status()["blocks_built"] - before, frame

    def test_only_what_changed_is_built_again(self, **world):
        self.start(street(), **world)
        view, first = self.watch(flags=PLACED_SHAPES)
        self.assertEqual(self.built_by(street(inserted=True), view)[0], 1, "the new image")
        built, frame = self.built_by(street(raised=1), view)
        self.assertEqual(built, 3, "a house, and its region's props and collision")
        changed = [a != b for a, b in zip(first.cell_ids, frame.cell_ids)]
        self.assertEqual([cell.number for cell in itertools.compress(frame.cells, changed)], [1])

    def test_that_holds_where_what_is_visible_is_solid(self):
        self.test_only_what_changed_is_built_again(collision="visible")

    def test_pieces_are_kept_and_copies_name_them_by_their_new_ordinals(self):
        self.start(street())
        view, _ = self.watch(delivery=PLACEMENTS)
        built, frame = self.built_by(street(inserted=True), view)
        self.assertEqual((built, frame.went), (1 + SIDE, []))
        self.assertEqual({piece for draw in frame.draws for piece in getattr(draw, "pieces", ())}, {1})

    def test_blocks_outlast_many_versions_while_frames_of_each_are_held(self):
        self.start(street())
        view, first = self.watch()
        held = []
        for version in range(5):
            frame = view.take()
            held.append((frame, frame.checksum()))
            self.replace(street(raised=version % SIDE, inserted=version % 2 == 0), view)
        for frame, checksum in held[1::2] + held[::2]:
            self.assertEqual(frame.checksum(), checksum)
            frame.release()
        self.assertEqual(ids(self.replace(street(), view)[0]), ids(first))

    def test_a_restarted_daemon_gives_the_same_ids_as_one_that_kept_its_blocks(self):
        self.start(street())
        kept, = self.replace(street(raised=3, inserted=True), self.watch()[0])
        self.served.stop()
        self.served.start()
        self.player = self.client(self.served)
        fresh = self.watch()[1]
        self.assertEqual((ids(fresh), fresh.cell_ids), (ids(kept), kept.cell_ids))


if __name__ == "__main__":
    main()

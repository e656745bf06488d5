"""The installed Python package against the real daemon. test_python.py runs this with a Python that has NumPy."""
import concurrent.futures
import importlib.metadata
import re

import numpy as np
import worldcache
from worldcache import Answer, Kind, Result, State, TileShape, Want, abi, constants

from harness import SOURCE, Scenario, drft, main, picture, program, run, wait_until
from harness.building import HEADER
from harness.editing import FLAT

LAYOUT = (SOURCE / "tests/fixtures/layout.txt").read_text()
C_LETTERS = {"void": "v", "int": "i", "int32_t": "i", "wc_result": "i", "wc_answer": "i", "uint32_t": "u",
             "uint64_t": "q", "wc_id": "q", "wc_ref": "q", "size_t": "z", "double": "d"}


class AgainstTheHeader(Scenario):
    def test_each_struct_has_the_headers_fields_and_all_of_one_that_will_not_grow(self):
        for name, kind in abi.STRUCTS.items():
            size, fields = re.search(rf"^wc_{name} (\d+):(.*)", LAYOUT, re.M).groups()
            theirs = [(field, int(offset)) for field, offset in re.findall(r"(\w+):\S+=(\d+)", fields)]
            self.assertEqual([(field, kind.fields[field][1]) for field in kind.names], theirs[:len(kind.names)], name)
            if re.search(rf"will not grow\. \*/\ntypedef struct wc_{name} ", HEADER):
                self.assertEqual(kind.itemsize, int(size), name)

    def test_each_function_has_the_headers_arguments(self):
        for name, letters in abi.FUNCTIONS.items():
            declared = re.search(rf"^(?:const )?(\w+) (\*?)wc_{name}\((.*?)\);", HEADER, re.M | re.S)
            result, star, arguments = declared.groups()
            theirs = ["e" if "wc_error" in words else "p" if re.search(r"[*[]", words) else C_LETTERS[words.split()[0]]
                      for words in arguments.split(",")]
            self.assertEqual(letters, ("ps"[result == "char"] if star else C_LETTERS[result]) + ":" + "".join(theirs))

    def test_each_constant_has_the_headers_value(self):
        prefixes = {"Result": "ERROR_", "Want": "WANT_", "Detail": "DETAIL_", "State": "STATE_", "Answer": "",
                    "Kind": "KIND_", "TileShape": "TILE_"}
        for kind, prefix in prefixes.items():
            for name, value in getattr(constants, kind).__members__.items():
                self.assertRegex(LAYOUT, rf" WC_{prefix}{name}={value.value}\b")

    def test_its_version_is_the_projects(self):
        self.assertIn(importlib.metadata.version("worldcache"), run("worldcached", "--version").stdout)


class Using(Scenario):
    def setUp(self):
        super().setUp()
        board = picture.board((picture.panel(0, 0), picture.material("slate", (.2, .4, .6), albedo=0)))
        board.image("flag", 2, 2, picture.png(2, [bytes([255, 0, 0, 255, 0, 255, 0, 255])] * 2), codec=1)
        self.server = self.daemon({"yard": FLAT, "town": drft.town(3).write(self.folder / "town.drft"),
                                   "board": {"url": board.write(self.folder / "board.drft"), "collision": "visible"}},
                                  state_dir=self.folder / "state")
        self.client = self.enter(worldcache.connect(self.server.socket))

    def settled(self, world, at=(0, 2, 0), reach_m=50, **options):
        view = self.client.view(world, **options)
        view.move(at, reach_m)
        view.wait()
        return view

    def test_a_frame_shows_a_files_mesh_material_and_image(self):
        for gpu in False, True:
            with self.settled("board", gpu=gpu, images="rgba8").take() as frame:
                [draw] = frame.draws
                corners = draw.origin + draw.mesh.positions[draw.mesh.triangles]
                self.assertEqual(corners[0].tolist(), [[-2, -2, 0], [2, -2, 0], [2, 2, 0]])
                self.assertEqual((corners.shape, draw.material_name, draw.matrices), ((2, 3, 3), "slate", None))
                self.assertEqual(draw.mesh.attributes["normals"][0, 2], 127 if gpu else 1)
                np.testing.assert_allclose(draw.material["base_color" if gpu else "color"][:3], (.2, .4, .6), 1e-6)
                image = frame.images[int(draw.material["base_color_map" if gpu else "albedo_map"])]
                self.assertEqual(image.mips[0][1, :, :3].tolist(), [[255, 0, 0], [0, 255, 0]])
                self.assertEqual(len(frame.shapes[0].mesh.triangles), 2)
                _, hit = frame.raycast((1, 0, 5), (0, 0, -1))
                self.assertEqual((hit["distance_m"], frame.hit_material(hit)), (5, "slate"))

    def test_arrays_are_read_only_and_keep_their_frame_after_it_and_its_client_are_closed(self):
        with self.settled("town").take() as frame:
            draw = frame.draws[0]
            positions = draw.mesh.positions[1:]
        before = positions.copy()
        self.assertRaisesRegex(ValueError, "read-only", positions.fill, 0)
        self.assertRaises(ValueError, positions.setflags, write=True)
        self.assertRaisesRegex(ValueError, "closed", lambda: draw.mesh)
        self.client.close()
        self.assertEqual(self.server.status()["clients"], 1)
        np.testing.assert_array_equal(positions, before)
        del positions
        wait_until(lambda: self.server.status()["clients"] == 0, "the client to disconnect")

    def test_closed_frames_are_released_and_too_many_kept_arrays_say_so(self):
        view, kept = self.settled("town"), []
        for _ in range(20):
            with view.take() as frame:
                kept.append(frame.draws[0])
        with self.assertRaisesRegex(worldcache.Error, "copy the arrays"):
            for _ in range(9):
                with view.take() as frame:
                    kept.append(frame.cells)

    def test_rays_broadcast_and_answer_each_for_itself_on_any_thread(self):
        origins = [[(0, 3, 0), (1, 7, 1)], [(5000, 3, 0), (np.nan, 0, 0)]]
        with self.settled("yard", wants=Want.COLLISION).take() as frame:
            with concurrent.futures.ThreadPoolExecutor() as threads:
                answers, hits = threads.submit(frame.raycast, origins, (0, -2, 0)).result()
            self.assertEqual(answers.tolist(), [[Answer.HIT, Answer.HIT], [Answer.NOT_RESIDENT, Answer.BAD_QUERY]])
            self.assertEqual((hits["distance_m"][0].tolist(), hits["kind"][0, 0]), ([3, 7], Kind.TERRAIN))
            self.assertEqual(frame.raycast_any((0, 3, 0), (0, -1, 0), [2, 4]).tolist(), [Answer.MISS, Answer.HIT])
            self.assertEqual(frame.raycast(np.empty((0, 3)), (0, -1, 0))[0].shape, (0,))
            self.assertRaises(ValueError, frame.raycast, [(0, 1)], (0, -1, 0))
            self.assertAlmostEqual(frame.sweep((0, 3, 0), (0, 4, 0), .5, (0, -1, 0))[1]["distance_m"], 2.5)
            np.testing.assert_allclose(frame.walk((0, 1, 0), (1, -5, 0))[1]["feet"], (1, 0, 0), atol=.01)
            grid, spacing_m = next(shape for shape in frame.shapes if shape.kind == Kind.TERRAIN).heights
            self.assertEqual((grid.ndim, spacing_m, np.ptp(grid)), (2, 1, 0))

    def test_edits_are_saved_and_shown(self):
        view = self.settled("yard")
        with self.client.edit("yard") as batch:
            batch.add_object("crate", (4, 0, 4), scale=(1, 3, 1), data=b"a\0b", owner=2 ** 63)
            batch.add_object("crate", (9, 0, 9))
            batch.raise_ground((-20, 0), 5, -2)
            batch.level_ground((-20, 20), 6, 4, to=(-10, 20))
            batch.fill_tiles((0, 0, -5, 2, 1, -2), TileShape.SLAB, material=3)
            batch.advance_days(2)
        first, second = batch.receipt.ids
        with self.client.edit("yard") as batch:
            batch.move_object(second, (9, 1, 9), rotation=(0, 1, 0, 0))
            batch.put_tiles((10, 0, -5), self.client.tiles("yard", (0, 0, -5, 3, 1, -2)))
        view.wait_revision(batch.receipt.revision)
        with view.take() as frame:
            _, hits = frame.raycast([(4, 9, 4), (11.5, 9, -2.5), (12.5, 9, -2.5)], (0, -1, 0))
            self.assertEqual((hits["owner_id"][0], hits["point"][1:, 1].tolist()), (first, [.5, 0]))
            places = [draw.origin + matrix[3] for draw in frame.draws if draw.matrices is not None
                      for matrix in draw.matrices]
            self.assertEqual(sorted(place.tolist() for place in places), [[4, 0, 4], [9, 1, 9]])
        np.testing.assert_allclose(self.client.heights("yard", [(-20, 0), (-15, 20)]), (-2, 4), atol=.01)
        saved = self.client.objects("yard")
        self.assertEqual((saved["id"].tolist(), bytes(saved["data"][0][:3]), saved["owner"][0], saved["kind"][0]),
                         ([first, second], b"a\0b", 2 ** 63, b"crate"))
        self.assertEqual(self.client.objects_near("yard", (10, 0, 10), 3)["rotation"].tolist(), [[0, 1, 0, 0]])
        self.assertEqual(self.client.save("yard")["day"], 2)

    def test_a_batch_is_applied_whole_once_or_not_at_all(self):
        with self.assertRaises(KeyError), self.client.edit("yard") as batch:
            batch.add_object("crate", (0, 0, 0))
            raise KeyError
        with self.assertRaisesRegex(worldcache.Error, "no kind|piano") as caught, self.client.edit("yard") as batch:
            batch.add_object("crate", (0, 0, 0))
            batch.add_object("piano", (0, 0, 0))
        self.assertEqual(caught.exception.result, Result.NOT_FOUND)
        for is_repeated in False, True:
            with self.client.edit("yard", key="once") as batch:
                batch.add_object("crate", (0, 0, 0))
            self.assertEqual(batch.receipt.is_repeated, is_repeated)
        self.assertEqual(len(self.client.objects("yard")), 1)
        self.assertRaises(OverflowError, self.client.edit("yard").remove, 2 ** 64 + 1)

    def test_errors_name_their_cause(self):
        self.assertRaisesRegex(worldcache.Error, "twon", self.settled, "twon")
        self.assertRaisesRegex(ValueError, "NUL", self.settled, "town\0x")
        self.assertRaisesRegex(worldcache.Error, "gone", worldcache.connect, self.folder / "gone", timeout_s=0)
        view = self.settled("town")
        self.assertRaisesRegex(worldcache.Error, "1e9", view.move, (np.inf, 0, 0), 1)
        self.server.kill()
        view.move((1, 2, 3), 9)
        self.assertRaises(TimeoutError, view.wait, timeout_s=0.01)
        view.close()
        self.assertRaisesRegex(ValueError, "closed", view.take)

    def test_it_runs_a_private_daemon_for_many_players(self):
        self.server.stop()
        with worldcache.connect(daemon_path=program("worldcached"), config_path=self.server.config_path) as client:
            view = client.view("yard", wants=Want.COLLISION)
            view.move(players := [(0, 2, 0), (9000, 2, 0)], 20)
            view.wait(State.PLAYABLE)
            self.assertEqual(view.take().raycast_any(players, (0, -1, 0)).tolist(), [Answer.HIT] * 2)
            self.assertEqual((client.worlds()["yard"].state, client.markers("town")), ("ready", []))
            self.assertEqual(view.progress()["missing_collision"], 0)


if __name__ == "__main__":
    main()

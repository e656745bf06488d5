"""What worldcache-view --screenshot draws, pixel by pixel, and what it says when it cannot."""
import math
import socket

from harness import Scenario, drft, main, run
from harness.picture import (BLEND, BLUE, DOUBLE_SIDED, GREEN, RED, YELLOW, board, colour_name, material, needs_viewer,
                             panel, read_png, run_viewer, screenshot)

OVER_TOWN = ("--at", "30,60,140", "--look", "0,0,0", "--sun", "235,32")


def backward(mesh):
    return {**mesh, "indices": mesh["indices"][::-1], "normals": [-n for n in mesh["normals"]]}


def kit_of_every_kind():
    """Turned, stretched, sheared and mirrored copies of a rounded piece, with two surfaces and two pictures."""
    file = drft.File()
    piece = file.piece(**{**panel(0, 0, half=1), "normals": [-1, -1, 2, 1, -1, 2, 1, 1, 2, -1, 1, 2]},
                       tangents=[1, 0, 0, 1] * 4)
    cos, sin = math.cos(.5), math.sin(.5)
    matrices = [drft.placement((-5, 5, 0), (4, 2, 1)), drft.placement((5, 5, 0), (-3, 3, 5)),
                [3 * cos, 3 * sin, 0, -2 * sin, 2 * cos, 0, 0, 0, 1, -5, -5, 0], [3, 0, 1, 1, -3, 0, 0, 0, 1, 5, -5, 0]]
    copies = [drft.u32(piece, n % 2) + drft.f32(*matrix, 1 + n, 9, 9, 9, 2, 9, .25 * n, .5)
              for n, matrix in enumerate(matrices)]
    surfaces = drft.f32(.9, .5, .5, 0, .9, -1, -1, -1, .3, 0, 0, 0) + drft.f32(.5, .9, .5, .2, 0, 1, 0, 0, .9, 0, 0, 1)
    file.add("MSHC", drft.u32(0x24F, 2) + surfaces + drft.u32(len(copies)) + b"".join(copies), True)
    file.image("", 2, 2, bytes([255, 0, 0, 255, 0, 255, 0, 255, 255, 255, 255, 255, 255, 255, 0, 255]))
    file.image("", 2, 1, bytes([255, 255, 0, 255, 0, 60, 0, 255]))
    return file


@needs_viewer
class Surfaces(Scenario):
    def test_colours_come_from_vertices_and_else_from_the_material(self):
        picture = screenshot(self.serve(board(
            (panel(-5, 5, colour=RED), material()), (panel(5, 5), material(colour=GREEN)),
            (panel(-5, -5, colour=BLUE), material(colour=BLUE)), (panel(5, -5, colour=BLUE), material()))))
        self.assertEqual([picture.colour(*at) for at in [(-5, 5), (5, 5), (-5, -5), (0, 0)]],
                         ["red", "green", "blue", "sky"])
        self.assertEqual(picture.at(-5, -5), picture.at(5, -5), "a colour that is in both counts once")

    def test_only_a_double_sided_material_shows_its_back(self):
        picture = screenshot(self.serve(board((backward(panel(-5, 0, colour=RED)), material()),
                                              (backward(panel(0, 0, colour=RED)), material(flags=DOUBLE_SIDED)),
                                              (panel(5, 0, colour=RED), material()))))
        self.assertEqual(picture.colour(-5, 0), "sky")
        self.assertAlmostEqual(sum(picture.at(0, 0)), sum(picture.at(5, 0)), delta=2)

    def test_mirrored_props_face_outward_and_are_lit_alike(self):
        file = drft.File(box=(-9, -9, -9, 9, 9, 9))
        mirrored = drft.translation(5, 0, 0)
        mirrored[0] = -1
        file.instances([(file.mesh(**panel(0, 0, colour=RED)), [drft.translation(-5, 0, 0), mirrored])])
        picture = screenshot(self.serve(file))
        self.assertEqual([picture.colour(x, 0) for x in (-5, 0, 5)], ["red", "sky", "red"])
        self.assertEqual(picture.at(-5, 0), picture.at(5, 0))

    def test_both_deliveries_give_the_same_picture(self):
        daemon = self.serve(kit_of_every_kind())
        expanded, placed = (screenshot(daemon, "--delivery", kind) for kind in ("expanded", "placements"))
        self.assertTrue(.6 < expanded.share("sky") < .8, expanded.share("sky"))
        self.assertGreater(len(set(expanded.pixels())), 500)
        self.assertLess(expanded.share_unlike(placed, by=3), .002)

    def test_the_pieces_overlay_places_copies_and_props_where_they_are(self):
        file = kit_of_every_kind()
        file.instances([(file.mesh(**panel(0, 0, half=1)), [drft.translation(0, 1, 0)])])
        daemon = self.serve(file)
        plain, pieces, sky = (screenshot(daemon, *options) for options in (
            (), ("--overlay", "pieces"), ("--at", "0,0,-1", "--look", "0,0,-9")))
        covered = [[pixel != empty for pixel, empty in zip(picture.pixels(), sky.pixels())]
                   for picture in (plain, pieces)]
        self.assertGreater(sum(covered[0]), 1000)
        self.assertLess(sum(a != b for a, b in zip(*covered)), 10)

    def test_a_cut_out_has_holes_and_so_has_its_shadow(self):
        file = board((panel(0, 0, half=6, colour=RED), material(albedo=0, cutout=.5)),
                     (panel(0, 0, -5, half=30, colour=GREEN), material()))
        file.image("", 16, 1, bytes([255, 255, 255, 140] * 8 + [255, 255, 255, 115] * 8))
        picture = screenshot(self.serve(file), "--shadows", 200, "--sun", "180,55")
        self.assertEqual([picture.colour(-3, 0), picture.colour(3, 0)], ["red", "green"])
        self.assertLess(sum(picture.at(-2, -7.5)), sum(picture.at(2, -7.5)) - 50)
        self.assertAlmostEqual(sum(picture.at(2, -7.5)), sum(picture.at(8, 8)), delta=6, msg="no surface shades itself")

    def test_glass_is_blended_from_back_to_front(self):
        glass = material(opacity=.6, flags=BLEND)
        picture = screenshot(self.serve(board(
            (panel(-5, 5, .2, colour=RED), glass), (panel(-5, 5, colour=GREEN), glass),
            (panel(5, 5, colour=RED), glass), (panel(5, 5, .2, colour=GREEN), glass),
            (panel(-5, -5, colour=RED), glass), (panel(5, -5), material(transmission=1, tint=(0, 1, 1))),
            (panel(0, 7, -2, half=9, colour=(0, 0, 0)), material()), (panel(0, -11, -2, 9, YELLOW), material()))))
        (near_red, far_green, _), (far_red, near_green, _) = picture.at(-5, 5), picture.at(5, 5)
        self.assertTrue(near_red > far_green + 30 > 90 and near_green > far_red + 30 > 90, picture.at(-5, 5))
        self.assertTrue(60 < picture.at(-5, -5)[1] < picture.at(0, -5)[1] - 30, "some of what is behind shows")
        self.assertEqual(picture.colour(5, -5), "green")

    def test_edges_are_smoothed(self):
        mesh = {**panel(0, 0, half=7, colour=(0, 0, 0)), "indices": [0, 1, 2]}
        mesh["positions"][7] = 3.3
        daemon = self.serve(board((mesh, material())))
        jagged, smooth = ([pixel for pixel in screenshot(daemon, "--antialias", n).pixels() if 40 < pixel[2] < 170]
                          for n in (1, 3))
        self.assertEqual(jagged, [])
        self.assertGreater(len(smooth), 20)


@needs_viewer
class Distances(Scenario):
    def test_a_world_far_from_the_origin_looks_the_same(self):
        path = kit_of_every_kind().write(self.folder / "kit.drft")
        far = 2e6 + .37, -5000.11, -9e7 + .73
        daemon = self.daemon({"near": path, "far": {"files": [{"url": path, "at": far}]}})
        near = screenshot(daemon, world="near")
        there = screenshot(daemon, "--at", f"{far[0]},{far[1]},{far[2] + 10}", "--look", ",".join(map(str, far)),
                           world="far")
        self.assertLess(near.share("sky"), .8)
        self.assertLess(near.share_unlike(there, by=3), .002)

    def test_surfaces_5_cm_apart_do_not_fight_8_km_away(self):
        def slanted(z, colour):
            mesh = panel(0, 0, z, 3000, colour)
            mesh["positions"][2::3] = [z - 900, z, z + 700, z - 200]
            return mesh, material()
        # Whichever way a tie goes, one of the red ones would win it.
        daemon = self.serve(board(slanted(-8000.05, RED), slanted(-8000, GREEN), slanted(-8000.06, RED)))
        for lacking in "", "-GL_ARB_clip_control":
            picture = screenshot(daemon, "--fov", 20, "--reach", 20000, env={"MESA_EXTENSION_OVERRIDE": lacking})
            self.assertTrue(all(green > red + 10 for red, green, _ in picture.pixels()), lacking)

    def test_fog_thickens_to_the_skys_colour_at_the_reach(self):
        parts = [(panel(x * away / 10, 0, 10 - away, away / 5, RED), material())
                 for x, away in [(-7, 20), (-2, 700), (3, 1000)]]
        picture = screenshot(self.serve(board(*parts)), "--reach", 1000)
        self.assertEqual(picture.colour(-7, -1), "red")
        self.assertTrue(picture.at(-7, -1)[2] + 40 < picture.at(-2, -1)[2] < picture.at(3, -1)[2] - 40)
        self.assertAlmostEqual(sum(picture.at(3, -1)), sum(picture.at(3, -4)), delta=4)

    def test_the_sun_is_where_it_is_said_to_be(self):
        picture = screenshot(self.serve(board((panel(0, 0), material()))), "--sun", "90,45", "--look", "100,100,10",
                             "--fov", 10)
        self.assertGreater(min(picture.at(0, 0)), 248)
        self.assertLess(min(picture.at(8, 8)), 240)


@needs_viewer
class Town(Scenario):
    def test_overlays(self):
        daemon = self.serve(drft.town(side=9, height_m=30))
        view = (*OVER_TOWN, "--size", "120x80", "--fov", 60)
        plain, levels, pieces, cells, collision, figures = (
            screenshot(daemon, *view, "--overlay", name)
            for name in ("none", "levels", "pieces", "cells", "collision", "figures"))
        self.assertEqual([plain.share(name) for name in ("green", "yellow", "magenta")], [0, 0, 0])
        self.assertEqual(colour_name(levels.rows[-1][60]), "green")
        self.assertGreater(levels.share("yellow"), .02, "the far regions are coarse")
        self.assertGreater(pieces.share_unlike(plain), .5)
        self.assertTrue(.01 < cells.share("green") < .3 and cells.share_unlike(plain) < .4)
        self.assertTrue(.01 < collision.share("magenta") < .3)
        self.assertIn((255, 255, 255), figures.rows[3])
        self.assertEqual(figures.rows[60:], plain.rows[60:])

    def test_walking_stands_on_the_ground_below(self):
        daemon = self.serve(drft.town())
        walking = screenshot(daemon, "--at", "0,40,0", "--look", "0,5,-40", "--walk")
        standing = screenshot(daemon, "--at", "0,1.65,0", "--look", "0,5,-40")
        self.assertGreater(standing.share("grey"), .3)
        self.assertLess(walking.share_unlike(standing), .002)

    def test_the_camera_starts_at_a_spawn_point_or_else_takes_in_the_model(self):
        path = board((panel(0, 0, half=9, colour=RED), material()),
                     (panel(0, 0, -5, half=3, colour=GREEN), material())).write(self.folder / "board.drft")
        points = [{"name": "between", "at": [0, 0, -4], "radius": 9}, {"name": "before", "at": [0, 0, 1], "radius": 9}]
        in_millimetres = board((panel(0, 0, half=9000, colour=RED), material()))
        in_millimetres.chunks[0] = drft.File(box=(-9000, -9000, 0, 9000, 9000, 0)).chunks[0]
        daemon = self.daemon({"model": path, "vast": in_millimetres.write(self.folder / "vast.drft"),
                              "place": {"url": path, "spawn_points": points}})

        def picture(*arguments):
            run_viewer(daemon, *arguments, "--screenshot", self.folder / "a.png", "--size", "40x30", "--shadows", 0)
            return read_png(self.folder / "a.png")
        self.assertEqual(picture("place").share("green"), 1)
        self.assertEqual(picture("place", "--spawn", "before").share("red"), 1)
        for model in picture("model"), picture("vast"):
            self.assertEqual((model.width, model.height), (40, 30))
            self.assertGreater(model.share("red"), .1)
            self.assertNotIn("red", [colour_name(pixel) for pixel in model.rows[0] + model.rows[-1]])


@needs_viewer
class Refusals(Scenario):
    def test_bad_usage(self):
        for arguments, cause in [((), "name one world"), (("a", "b"), "name one world"),
                                 (("a", "--at", "1,2"), "--at takes X,Y,Z"), (("a", "--look", "1,nan,3"), "--look"),
                                 (("a", "--at", "-1,2,3", "--look", "-1,2,3"), "differ from --at"),
                                 (("a", "--size", "0x9"), "--size"), (("a", "--reach", "far"), '"far"'),
                                 (("a", "--overlay", "cells,sell"), "one of none, levels"), (("--sky",), "--sky")]:
            self.assertIn(cause, run("worldcache-view", *arguments, code=2).stderr)
        self.assertIn("--screenshot", run("worldcache-view", "--help").stdout)

    def test_each_error_names_its_cause_and_writes_no_picture(self):
        damaged = drft.town()
        damaged.box((0, 0, 0, 1, 1, math.nan))
        silent = self.enter(socket.create_server(("127.0.0.1", 0)))
        daemon = self.daemon({"town": drft.town().write(self.folder / "town.drft"), "gone": self.folder / "gone.drft",
                              "damaged": damaged.write(self.folder / "damaged.drft"),
                              "slow": f"http://127.0.0.1:{silent.getsockname()[1]}/slow.drft"})
        path = self.folder / "a.png"
        for arguments, code, cause in [(("twon",), 1, "town"), (("town", "--spawn", "pier"), 1, '"pier"'),
                                       (("gone",), 1, "gone.drft"), (("gone", *OVER_TOWN), 1, "gone.drft"),
                                       (("damaged", *OVER_TOWN), 1, "damaged.drft"),
                                       (("slow", "--timeout", .2), 3, "time"),
                                       (("slow", "--timeout", .2, *OVER_TOWN), 3, "time"),
                                       (("town", "--screenshot", self.folder / "no" / "a.png"), 1, "No such file")]:
            result = run_viewer(daemon, "--screenshot", path, "--size", "8x8", "--shadows", 0, *arguments, code=code)
            self.assertIn(cause, result.stderr)
            self.assertFalse(path.exists())
        result = run_viewer(daemon, "town", env={"SDL_VIDEODRIVER": "offscreen"}, code=1)
        self.assertIn("use --screenshot", result.stderr)


if __name__ == "__main__":
    main()

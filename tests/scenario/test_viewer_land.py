"""Generated land in worldcache-view: the ground, and the numbers that a scatter pack sends with its draws."""
from harness import Scenario, main
from harness.picture import BLEND, DOUBLE_SIDED, board, colour_name, material, needs_viewer, panel, screenshot

MAGENTA = .8, 0, .8
IN_THE_THICKET = ("--at", "0,1,0", "--look", "0,1,-10", "--fov", 60, "--reach", 300)


def plants(picture):
    return [pixel for pixel in picture.pixels() if colour_name(pixel) == "magenta"]


@needs_viewer
class Land(Scenario):
    def thickets(self, alphas, *arguments, **worlds):
        """A picture of each world, whose settings are for its scatter and for its one pack of upright panels."""
        file = board((panel(0, 0, half=1, colour=MAGENTA), material("bush-0", albedo=0, flags=BLEND | DOUBLE_SIDED)))
        file.image("", 256, 256, b"".join(bytes([255, 255, 255, alpha]) for alpha in alphas) * (65536 // len(alphas)))
        pack = {"asset": file.write(self.folder / "bush.drft"), "rows": {"bush": {"weight": 1}}, "cell": 3, "reach": 40,
                "density": 1, "clearing": 6, "size": [1, 0]}
        daemon = self.daemon({name: {"terrain": {"flat": 0}, "scatter": {**scatter, "packs": {"p": {**pack, **own}}}}
                              for name, (scatter, own) in worlds.items()})
        return [screenshot(daemon, *IN_THE_THICKET, *arguments, world=name) for name in worlds]

    def test_cutout_and_coverage_decide_what_is_left_of_distant_foliage(self):
        # From afar, one solid texel in four averages to an alpha of a quarter.
        thin, covered, lenient = self.thickets(
            [255, 0, 0, 0], thin=({"cutout": .5, "coverage": 0}, {}), covered=({"cutout": .5, "coverage": .5}, {}),
            lenient=({"cutout": .2, "coverage": 0}, {}))
        self.assertEqual(plants(thin), [])
        self.assertGreater(covered.share("magenta"), .1)
        self.assertAlmostEqual(covered.share("magenta"), lenient.share("magenta"), delta=.01)

    def test_leaf_turns_upright_foliage_toward_a_sun_overhead(self):
        flat, half, bent = (max(red for red, _, _ in plants(picture)) for picture in self.thickets(
            [255], "--sun", "0,90", flat=({}, {"leaf": 0}), half=({}, {"leaf": .3}), bent=({}, {"leaf": 1})))
        self.assertTrue(flat + 20 < half < bent - 10, (flat, half, bent))

    def test_a_pack_casts_shadows_only_where_it_asks_to(self):
        casting, not_casting = self.thickets([255], "--shadows", 100, "--sun", "0,15", casting=({}, {"shadow": 50}),
                                             not_casting=({}, {"shadow": 0}))
        shaded, sunny = (sum(map(sum, picture.rows[55])) for picture in (casting, not_casting))
        self.assertLess(shaded, .9 * sunny)

    def test_the_ground_reaches_8_km_with_no_crack(self):
        daemon = self.daemon({"town": {"terrain": {"seed": 7}}})
        view = ("--at", "300.3,2500,200.7", "--size", "160x120", "--fov", 60, "--reach", 16000, "--tolerance", .3)
        # Its top edge looks 19 degrees down, which meets level ground 7.3 km away.
        picture = screenshot(daemon, *view, "--look", "300,0,2374", "--overlay", "levels")
        self.assertGreater(len({colour_name(pixel) for pixel in picture.pixels()}), 2, "levels meet in the picture")
        sky = screenshot(daemon, *view, "--look", "300,0,2374", "--reach", 1)
        self.assertEqual(picture.share_unlike(sky), 1)


if __name__ == "__main__":
    main()

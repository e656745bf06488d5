"""The C in the README and the guides, built with warnings as errors and run against the daemon."""
from harness import PATIENCE_S, SOURCE, drft, main
from harness.building import Building
from harness.following import Following, ground
from harness.pages import adapted, examples

PRELUDE = """
#include <stdio.h>
#include <string.h>
#include <worldcache.h>
"""

# Each of these is the game around a fragment, which takes the place of EXAMPLE.
SERVER = """
static void leave_a_mark(const double point[3], const float normal[3])
{
    printf("a mark at %.2f %.2f %.2f, facing up by %.2f\\n", point[0], point[1], point[2], normal[1]);
}

int main(void)
{
    wc_client *client;
    wc_view *view;
    wc_error error;
    const wc_frame *frame;
    struct { double feet[3]; } players[] = {{{5, 0.1, 5}}}, *player = players;
    const wc_focus foci[] = {{{5, 0.1, 5}, {0, 0, 0}, 300}};
    const uint32_t player_count = 1;
    const double motion[3] = {1, -1, 0}, muzzle[3] = {5, 2, 5}, aim[3] = {0, -1, 10};
    if (wc_connect(NULL, &client, NULL) != WC_OK)
        return 1;
    EXAMPLE
    if (wc_view_take(view, &frame) != WC_OK)
        return 1;
    printf("feet at %.2f %.2f %.2f, and %u draws\\n", player->feet[0], player->feet[1], player->feet[2],
           frame->draws.count);
}
"""

WALKER = """
static double feet[3] = {0, 3, 0}, velocity[3] = {2, 0, 0};

static void walk_for_two_seconds(wc_view *view)
{
    const double dt = 1.0 / 60;
    const wc_frame *frame;
    wc_walk_result moved;
    wc_view_take(view, &frame);
    for (int tick = 0; tick < 120; tick++) {
        EXAMPLE
    }
    wc_frame_release(frame);
    printf("feet at %.2f %.2f, rising at %.2f\\n", feet[0], feet[1], velocity[1]);
}

int main(void)
{
    wc_client *client;
    wc_view *view;
    if (wc_connect(NULL, &client, NULL) != WC_OK || wc_view_open(client, "town", NULL, &view, NULL) != WC_OK)
        return 1;
    walk_for_two_seconds(view);
    wc_view_move(view, feet, NULL, 100);
    if (wc_view_wait(view, WC_STATE_PLAYABLE, -1, NULL) != WC_OK)
        return 1;
    walk_for_two_seconds(view);
}
"""

WOODCUTTER = """
static const double above_a_tree[3] = {26, 50, 14};

static wc_hit look_down(wc_view *view)
{
    const wc_frame *frame;
    wc_hit hit = {0};
    wc_view_take(view, &frame);
    wc_ground(frame, above_a_tree, 100, WC_KIND_ALL, &hit);
    wc_frame_release(frame);
    puts(hit.kind == WC_KIND_SCATTER ? "a tree" : hit.kind == WC_KIND_TERRAIN ? "bare ground" : "something else");
    return hit;
}

static void fell(wc_client *client, wc_view *view, wc_hit hit)
{
    wc_error error = {""};
    wc_object_options log;
    wc_object_defaults(&log, sizeof log);
    log.position[0] = 24;
    EXAMPLE
    puts(error.message);
}

int main(void)
{
    wc_client *client;
    wc_view *view;
    if (wc_connect(NULL, &client, NULL) != WC_OK || wc_view_open(client, "valley", NULL, &view, NULL) != WC_OK)
        return 1;
    wc_view_move(view, above_a_tree, NULL, 60);
    if (wc_view_wait(view, WC_STATE_PLAYABLE, -1, NULL) != WC_OK)
        return 1;
    wc_hit tree = look_down(view);
    fell(client, view, tree);
    look_down(view);
    fell(client, view, tree);
}
"""


class Code(Following, Building):
    def lines_from(self, daemon, source, *more_sources):
        self.build("CC", "-std=c99", *more_sources, "-x", "c", source=source)
        return daemon.run(self.folder / "program").stdout.splitlines()

    def play(self, daemon, game, fragment):
        return self.lines_from(daemon, PRELUDE + adapted(game, {"EXAMPLE": fragment}))

    def city(self):
        return self.daemon({"city": drft.town(1).write(self.folder / "city.drft")})

    @examples("README.md", "int main")
    def test_the_readmes_client_draws_and_finds_the_ground(self, source):
        self.assertEqual(self.lines_from(self.city(), source), ["1 draws, and ground 2.0 m below"])

    @examples("integrating.md", "bool gpu_has", "*open_view", "void forget_what_went", "void render", "void tick",
              "teleport_begin")
    def test_the_integration_guides_code_draws_and_teleports(self, *parts):
        file = drft.File()
        for x in 0, 10, 10000:
            file.region(x, (x, 0, 0, x + 1, 1, 1), [(0, [file.mesh_count])])
            file.box((x, 0, 0, x + 1, 1, 1))
        self.assertEqual(self.lines_from(self.serve(file), "".join(parts), SOURCE / "tests/scenario/tools/engine.c"),
                         ["2 meshes, 24 triangles", "1 meshes, 12 triangles"])

    @examples("collision.md", "wc_view_set_foci")
    def test_a_game_servers_ticks_walk_and_shoot_with_nothing_drawn(self, fragment):
        opening, tick = fragment.split("/* Each tick: */")
        ticks = f"{{ {tick} }} wc_view_wait(view, WC_STATE_SETTLED, -1, NULL); {{ {tick} }}"
        *_, mark, end = self.play(self.city(), SERVER, opening + ticks)
        self.assertEqual(mark.replace("-0.00", "0.00"), "a mark at 5.00 0.00 25.00, facing up by 1.00")
        # The first tick moves the player only if the daemon answered within it.
        self.assertRegex(end, r"^feet at [67]\.00 0\.00 5\.00, and 0 draws$")

    @examples("collision.md", "velocity[1] -=")
    def test_a_walker_waits_for_its_floor_and_then_lands_on_it(self, fragment):
        self.assertEqual(self.play(self.serve(drft.town(1)), WALKER, fragment),
                         ["feet at 0.00 3.00, rising at 0.00", "feet at 4.00 0.00, rising at 0.00"])

    @examples("editing.md", "state_dir:", "wc_batch_new")
    def test_a_tree_that_is_felled_twice_gives_one_log(self, config, fragment):
        daemon = self.configured(config)
        tree = ground(daemon, "valley", 26, 14)["id"]
        *seen, refusal = self.play(daemon, WOODCUTTER, adapted(fragment, {"1000": 1000 * PATIENCE_S}))
        self.assertEqual(seen, ["a tree", "", "bare ground"])
        self.assertIn(f"{tree} ", refusal)
        self.assertEqual([log["at"] for log in daemon.ask_list("object", "list", "valley")], [[24, 0, 0]])


if __name__ == "__main__":
    main()

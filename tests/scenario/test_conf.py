"""The configs that ship, the examples in the manual, and completion for bash."""
import re
import shutil
import subprocess

from harness import BUILD, SOURCE, Daemon, Scenario, city, drft, environment, main, run, wait_until
from harness.pages import examples

CONF = SOURCE / "conf"
MANUAL = (SOURCE / "docs/config.md").read_text(encoding="utf-8")


class Configs(Scenario):
    def check(self, text, code=0):
        (self.folder / "worldcache.yaml").write_text(text, encoding="utf-8")
        return run("worldcached", "--config", "worldcache.yaml", "--check-config", cwd=self.folder, code=code)

    def example(self, name):
        """A daemon on that file as it stands, once all its spawn points are ready."""
        (self.folder / "city.drft").symlink_to(city())
        daemon = self.enter(Daemon(self.folder, text=(CONF / name).read_text(encoding="utf-8")))
        wait_until(lambda: all(point["ready"] for world in daemon.status()["worlds"].values()
                               for point in world["spawn_points"].values()), "the spawn points")
        return daemon

    def test_the_default_runs_with_no_worlds(self):
        self.assertEqual(self.example("worldcache.yaml").status()["worlds"], {})

    def test_the_default_is_sound_with_every_setting_uncommented(self):
        text = re.sub(r"^#(?!#)", "", (CONF / "worldcache.yaml").read_text(encoding="utf-8"), flags=re.MULTILINE)
        self.assertIn("\n  memory:", text)
        self.check(text)

    def test_the_city_warms_its_spawn_points(self):
        self.assertEqual(len(self.example("city.yaml").world("city")["spawn_points"]), 3)

    def test_the_land_has_ground_to_stand_on(self):
        hits = self.example("land.yaml").ask_list("raycast", "land", stdin="0 3000 0 0 -1 0 6000\n")
        self.assertTrue(hits[0]["hit"])

    def test_the_game_server_has_ground_under_its_spawn_points(self):
        hits = self.example("game-server.yaml").ask_list("raycast", "arena", stdin="400 2 0 0 -1 0 5\n")
        self.assertTrue(hits[0]["hit"])

    @examples("config.md", "memroy")
    def test_the_manual_quotes_a_real_message(self, message):
        self.assertIn(message, self.check("cache: {memroy: 1GiB}\nworlds:", code=1).stderr)

    def test_the_manual_names_every_key(self):
        readers = "".join((SOURCE / "daemon/config" / name).read_text() for name in ("read.c", "world.c", "file.c"))
        keys = set(re.findall(r'setting_(?:get|require)\(\w+, "(\w+)"\)', readers))
        self.assertIn("spawn_points", keys)
        self.assertEqual({key for key in keys if not re.search(rf"[`.]{key}[`.]", MANUAL)}, set())


class Completion(Scenario):
    def complete(self, line, env=None):
        words = line.split(" ")
        script = ('source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); '
                  '_worldcache "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf "%s\\n" "${COMPREPLY[@]}"')
        env = env or environment(self.folder)
        result = subprocess.run([shutil.which("bash"), "-c", script, "bash", CONF / "completion.bash", *words],
                                env={**env, "PATH": f"{BUILD}:{env['PATH']}"}, capture_output=True, text=True,
                                cwd=self.folder)
        self.assertEqual(result.stderr, "")
        return result.stdout.strip().splitlines()

    def test_it_offers_commands_options_and_their_words(self):
        for line, expected in {"worldcachectl wa": ["wait", "walk", "water"],
                               "worldcachectl --json cache c": ["clear"],
                               "worldcachectl wait city --r": ["--radius"],
                               "worldcachectl wait city --need co": ["collision", "coarse"],
                               "worldcachectl tiles define yard --size 1": ["16"],
                               "worldcachectl export city -o ": [],
                               "worldcache-bake c": ["city"],
                               "worldcached --ch": ["--check-config"]}.items():
            with self.subTest(line):
                self.assertEqual(self.complete(line), expected)

    def test_it_offers_the_daemon_s_worlds_as_text(self):
        drft.town(side=1).write(self.folder / "town.drft")
        daemon = self.daemon({"town": "town.drft", "t $(exit)": "town.drft", "other": "town.drft"})
        self.assertCountEqual(self.complete("worldcachectl walk t", daemon.env), ["town", r"t\ \$\(exit\)"])
        for line, expected in {"worldcachectl --json wait --radius 5 o": ["other"],
                               "worldcachectl save restore town o": [],
                               "worldcachectl tiles put --orientation o": []}.items():
            with self.subTest(line):
                self.assertEqual(self.complete(line, daemon.env), expected)


if __name__ == "__main__":
    main()

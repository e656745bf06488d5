"""The examples that name a web server, with nginx on loopback in its place."""
import shutil
import unittest

from harness import Nginx, drft, main, run, wait_until
from harness.following import Following, ground
from harness.pages import adapted, examples

ONLY_WITH_THE_SECRET = 'if ($http_authorization != "Bearer SECRET") { return 403; }'
ONLY_WITH_NO_SECRET = "if ($http_authorization) { return 403; }"


class NginxAsPrinted(Nginx):
    """`directives` are a page's whole server block."""

    def server_block(self, port):
        return adapted(self.directives, {"listen 443": f"listen 127.0.0.1:{port}", "/srv": self.root,
                                         "/etc/ssl/example.org.pem": "certificate.pem",
                                         "/etc/ssl/private/example.org.key": "key.pem"})


class Hosting(Following):
    def pack(self, file, path):
        run("worldcache-bake", "pack", file.write(self.folder / "plain.drft"), "-o", path)
        return path

    def host(self, server_block):
        (self.folder / "srv/worlds").mkdir(parents=True)
        self.path = self.pack(drft.town(1), self.folder / "srv/worlds/city.drftz")
        return self.enter(NginxAsPrinted(self.folder / "srv", http2=True, directives=server_block))

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    @examples("hosting.md", "server {", "curl")
    def test_the_server_passes_the_check(self, server_block, script):
        origin = self.host(server_block)
        self.env["CURL_CA_BUNDLE"] = str(origin.certificate)
        reply, = self.follow(adapted(script, {"https://example.org/": origin.url("")}))
        status, *lines = reply.lower().strip().splitlines()
        headers = dict(line.split(": ", 1) for line in lines)
        self.assertEqual((status.split()[1], headers["content-range"]),
                         ("206", f"bytes 0-99/{self.path.stat().st_size}"))
        self.assertRegex(headers["etag"], '^"')
        self.assertNotIn("content-encoding", headers)

    @examples("hosting.md", "server {", ".city.new")
    def test_the_server_streams_a_world_and_then_its_published_version(self, server_block, script):
        origin = self.host(server_block)
        daemon = self.daemon({"city": {"url": origin.url("worlds/city.drftz"), "ca_file": origin.certificate}})
        self.assertEqual([ground(daemon, "city", x, 0)["y"] for x in (0, 120)], [0, None])
        self.pack(drft.town(3), self.folder / "city.drftz")
        self.follow(adapted(script, {"/srv": origin.root}))
        daemon.ctl("refresh")
        self.assertEqual(ground(daemon, "city", 120, 0)["y"], 0)
        self.assertEqual(list(self.path.parent.iterdir()), [self.path])
        self.assertEqual({(request.protocol, request.status) for request in origin.requests() if request.bytes > 200},
                         {("HTTP/2.0", 206)})


class Configs(Following):
    def origin(self, *names, directives=""):
        """The URL of a server that has a small town under each name."""
        for name in names:
            drft.town(1).write(self.folder / name)
        return self.nginx(directives=directives).url("")

    @examples("config.md", "plaza")
    def test_a_spawn_point_is_warmed_within_the_budgets(self, config):
        daemon = self.configured(adapted(config, {"https://example.org/": self.origin("city.drft")}))
        wait_until(lambda: daemon.world("city")["spawn_points"]["plaza"]["ready"], "the plaza")
        self.assertEqual((daemon.status()["memory"]["budget"], daemon.ask("cache")["limit"]), (1 << 30, 4 << 30))

    @examples("config.md", "castle.drft")
    def test_a_header_goes_to_all_files_but_the_one_that_takes_it_away(self, config):
        drft.town(1).write(self.folder / "village.drft")
        daemon = self.configured(adapted(config, {
            "https://example.org/": self.origin("roads.drft", directives=ONLY_WITH_THE_SECRET),
            "https://cdn.example.net/": self.origin("castle.drft", directives=ONLY_WITH_NO_SECRET)}))
        self.assertEqual([ground(daemon, "valley", *at)["y"] for at in ((0, 0), (4000, -2500))], [0, 0])
        self.assertEqual([file["state"] for file in daemon.world("valley")["files"]], ["ready"] * 3)

    @examples("config.md", "x-cdn")
    def test_an_anchor_gives_its_headers_to_both_worlds(self, config):
        url = self.origin("north.drft", "south.drft", directives=ONLY_WITH_THE_SECRET)
        daemon = self.configured(adapted(config, {"https://example.org/": url}))
        self.assertEqual([daemon.world(name)["state"] for name in ("north", "south")], ["ready"] * 2)


if __name__ == "__main__":
    main()

"""worldcache-bake's pack and unpack, digests, and the packed files that earlier releases wrote."""
import hashlib
import json
import struct

from harness import SOURCE, Scenario, drft, main, run
from harness.pages import commands, examples

FIXTURES = SOURCE / "tests" / "fixtures" / "packed-1"


def digest_of(data, at=0):
    """As docs/packed.md defines it."""
    stored_bytes, = struct.unpack_from("<I", data, at + 8)
    return hashlib.sha256(data[at:at + 16] + data[at + 48:at + 48 + stored_bytes]).hexdigest()


class Packing(Scenario):
    def bake(self, *arguments, **options):
        return run("worldcache-bake", *arguments, cwd=self.folder, **options)

    def summary(self, *arguments):
        return json.loads(self.bake(*arguments, "--json").stdout)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def flip(self, name, at):
        data = bytearray(self.read(name))
        data[at] ^= 1
        (self.folder / name).write_bytes(data)

    @examples("packed.md", "unpack city.drftz")
    def test_a_city_packs_small_and_comes_back_the_same(self, script):
        plain = self.summary("city", "--side", 4, "-o", "city.drft")
        printed = [self.bake(*command.split()[1:]).stdout for command in commands(script)]
        self.assertEqual(self.read("again.drft"), self.read("city.drft"))
        self.assertLess(len(self.read("city.drftz")), len(self.read("city.drft")) / 10)
        self.assertRegex(printed[1], rf"\ndigest +{digest_of(self.read('city.drftz'))}\n")

        packed = self.summary("city", "--side", 4, "-o", "direct.drftz")
        self.assertEqual(self.read("direct.drftz"), self.read("city.drftz"))
        self.assertEqual(packed, {**plain, "file": "direct.drftz", "digest": digest_of(self.read("city.drftz")),
                                  "file_bytes": len(self.read("city.drftz")), "unpacked_bytes": plain["file_bytes"]})
        self.assertEqual(self.summary("inspect", "direct.drftz"), packed)

    def test_a_plain_file_has_a_digest_only_if_we_wrote_it(self):
        digest = self.summary("city", "--side", 1, "-o", "city.drft")["digest"]
        index = drft.table(self.folder / "city.drft")[1]
        self.assertEqual((index.code, digest), ("WCHS", digest_of(self.read("city.drft"), index.offset)))
        self.assertEqual(self.summary("inspect", "city.drft")["digest"], digest)
        self.assertNotEqual(self.summary("city", "--side", 1, "--seed", 2, "-o", "other.drft")["digest"], digest)
        file = drft.File()
        file.box((0, 0, 0, 1, 1, 1))
        self.assertNotIn("digest", self.summary("inspect", file.write(self.folder / "box.drft")))

    def test_damage_is_named_and_nothing_is_written(self):
        self.bake("city", "--side", 1, "-o", "city.drft")
        self.bake("pack", "city.drft", "-o", "city.drftz")
        (self.folder / "short.drftz").write_bytes(self.read("city.drftz")[:-1])
        (self.folder / "short.drft").write_bytes(self.read("city.drft")[:-1])
        self.flip("city.drftz", len(self.read("city.drftz")) // 2)
        for line, cause in (("unpack city.drftz -o out", r"city.drftz: \w+ .*damaged: .* does not match its hash"),
                            ("inspect city.drftz", "does not match its hash"), ("inspect short.drftz", "truncated"),
                            ("pack short.drft -o out", "truncated"), ("unpack city.drft -o out", "it is not packed"),
                            ("pack city.drft -o city.drft", "it is the file to read")):
            with self.subTest(line):
                self.assertRegex(self.bake(*line.split(), code=1).stderr, cause)
        self.assertFalse((self.folder / "out").exists())
        self.assertIn("needs -o FILE", self.bake("pack", "city.drft", code=2).stderr)

    def test_a_file_edited_behind_its_hashes_is_refused_until_it_is_packed(self):
        self.bake("city", "--side", 1, "-o", "city.drft")
        image = next(entry for entry in drft.table(self.folder / "city.drft") if entry.code == "TEXS")
        self.flip("city.drft", image.offset + image.length // 2)
        self.assertIn("TEXS image 0: the file is damaged", self.bake("inspect", "city.drft", code=1).stderr)
        self.assertIn("it is packed as it is", self.bake("pack", "city.drft", "-o", "city.drftz").stderr)
        self.bake("inspect", "city.drftz")

    def test_files_of_version_1_still_open(self):
        self.bake("unpack", FIXTURES / "specimen.drftz", "-o", "specimen.drft")
        self.assertEqual(hashlib.sha256(self.read("specimen.drft")).hexdigest(),
                         "f15729358c326c3c1875cd2939d5ebdb9a85e140af44e20985bb17e19ffa7c8d")
        self.bake("unpack", FIXTURES / "yard.drftz", "-o", "yard.drft")
        self.assertEqual(self.read("yard.drft"), (FIXTURES / "yard.drft").read_bytes())
        self.assertEqual(self.summary("inspect", "yard.drft")["digest"],
                         "5bd373b79c32612fae2419a61e1ab8c191de95264c32b799fa1fdb01f47708d8")
        self.bake("unpack", FIXTURES / "row.drftz", "-o", "row.drft")  # it has several pages
        self.assertEqual(hashlib.sha256(self.read("row.drft")).hexdigest(),
                         "595adc005b977c16e9bd9742a232f24add3daf168737cafddae42a2b52c97e5e")


if __name__ == "__main__":
    main()

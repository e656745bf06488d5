"""worldcache-bake import: materials, pictures, coordinates and lights."""
import math
import struct
import zlib

from harness import drft, main
from harness.models import Gltf, Importing, alone, box, png

# It faces +z, and its picture stands upright.
WALL = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [0, 1, 2, 0, 2, 3]
WALL_UVS = [(0, 1), (1, 1), (1, 0), (0, 0)]
WALL_OBJ = ("mtllib wall.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
            "o wall\nusemtl paint\nf 1/1 2/2 3/3 4/4\n")


def uvs_by_position(world):
    found = {corner.position: corner.uv for triangle in world.finest() for corner in triangle}
    return [number for position in WALL[0] for number in found[position]]


class Materials(Importing):
    def wall(self, gltf, attributes=None, **material):
        gltf.place(gltf.mesh("wall", WALL, gltf.add("materials", name="paint", **material),
                             **(attributes or {"TEXCOORD_0": WALL_UVS})))
        return self.imported(gltf)

    def test_a_gltf_material_keeps_its_numbers_under_the_name_of_its_mesh(self):
        world = self.wall(Gltf(), alphaMode="BLEND", doubleSided=True, emissiveFactor=[1, 0.5, 0],
                          pbrMetallicRoughness={"baseColorFactor": [0.25, 0.5, 0.75, 0.5], "roughnessFactor": 0.125})
        expected = dict(name="wall", color=(0.25, 0.5, 0.75), opacity=0.5, blend=True, double_sided=True,
                        roughness=0.125, emissive=1, emissive_color=(1, 0.5, 0), albedo=-1, cutout=0)
        self.assertEqual({key: world.meshes[0].material[key] for key in expected}, expected)

    def test_a_material_has_two_sides_only_where_it_says_so(self):
        for given, expected in ({}, False), ({"doubleSided": False}, False), ({"doubleSided": True}, True):
            self.assertIs(self.wall(Gltf(), **given).meshes[0].material["double_sided"], expected)

    def test_alpha_counts_only_in_the_modes_that_use_it(self):
        half = {"baseColorFactor": [1, 1, 1, 0.5]}
        for mode, expected in ("OPAQUE", (1, 0, False)), ("MASK", (0.5, 0.25, False)):
            material = self.wall(Gltf(), alphaMode=mode, alphaCutoff=0.25, pbrMetallicRoughness=half).meshes[0].material
            self.assertEqual((material["opacity"], material["cutout"], material["blend"]), expected)

    def test_vertex_colours_and_alpha_survive(self):
        colors = [(1, 0, 0, 1), (0, 1, 0, 0.5), (0, 0, 1, 0.25), (1, 1, 1, 0)]
        arrays = self.wall(Gltf(), {"COLOR_0": colors}, alphaMode="BLEND").meshes[0].arrays
        self.assertCountEqual(zip(arrays["positions"], ((*color, channel[2]) for color, channel
                                                        in zip(arrays["colors"], arrays["channel"]))),
                              zip(WALL[0], colors))

    def test_colours_without_alpha_are_opaque(self):
        world = self.wall(Gltf(), {"COLOR_0": [(1, 0, 0)] * 4}, alphaMode="BLEND")
        self.assertNotIn("channel", world.meshes[0].arrays)

    def test_the_colour_reaches_vertices_and_copies(self):
        gltf = Gltf()
        for n, (shape, color) in enumerate(((WALL, [1, 0.5, 0]), (box(), [0, 1, 0]), (box(), [0, 0, 1]))):
            material = gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": [*color, 1]})
            gltf.place(gltf.mesh("", shape, material, COLOR_0=[(0.5,) * 3] * len(shape[0])), translation=[2 * n, 0, 0])
        self.assertEqual({(corner.position[0] // 2, corner.color) for corner, _, _ in self.imported(gltf).finest()},
                         {(0, (0.5, 0.25, 0)), (1, (0, 0.5, 0)), (2, (0, 0, 0.5))})

    def test_a_picture_that_only_an_extension_names_is_a_warning(self):
        gltf = Gltf()
        texture = gltf.texture(png(1, 1))
        gltf.json["textures"][0] = {"extensions": {"KHR_texture_basisu": {"source": 0}}}
        self.wall(gltf, pbrMetallicRoughness={"baseColorTexture": texture})
        self.assertIn("pictures that need KHR_texture_basisu are left out", self.warnings)

    def test_embedded_and_adjacent_pictures_go_in_unchanged_and_once(self):
        gltf = Gltf()
        albedo, bumps, orm = png(4, 2), png(8, 8), png(3, 5)
        self.write("maps/stone bumps.png", bumps)
        world = self.wall(gltf, pbrMetallicRoughness={"baseColorTexture": gltf.texture(albedo),
                                                      "metallicRoughnessTexture": (packed := gltf.texture(orm))},
                          occlusionTexture=packed, normalTexture=gltf.texture("maps/stone%20bumps.png"),
                          emissiveTexture=gltf.texture(albedo))
        self.assertEqual((self.warnings, len(world.images)), ("", 3))
        material = world.meshes[0].material
        maps = "albedo", "emissive_map", "normal_map", "orm_map"
        self.assertEqual([world.images[material[key]][:4] for key in maps],
                         [(1, 4, 2, albedo), (1, 4, 2, albedo), (1, 8, 8, bumps), (1, 3, 5, orm)])
        self.assertEqual(world.images[material["normal_map"]].name, "stone bumps.png")
        self.assertEqual(material["occlusion_strength"], 1)
        self.assert_close(uvs_by_position(world), sum(WALL_UVS, ()))
        self.assertEqual(set(world.meshes[0].arrays["tangents"]), {(1, 0, 0, 1)})

    def test_tangents_follow_a_picture_that_is_flipped(self):
        gltf = Gltf()
        flipped = [(1 - u, v) for u, v in WALL_UVS]
        world = self.wall(gltf, {"TEXCOORD_0": flipped}, normalTexture=gltf.texture(png(1, 1)))
        self.assertEqual(set(world.meshes[0].arrays["tangents"]), {(-1, 0, 0, -1)})

    def test_the_coordinates_are_those_that_the_picture_uses(self):
        gltf = Gltf()
        gltf.json["extensionsUsed"] = ["KHR_texture_transform"]
        transform = {"KHR_texture_transform": {"offset": [0.25, 0.5], "rotation": 0.5, "scale": [2, 3]}}
        texture = gltf.texture(png(1, 1), texCoord=1, extensions=transform)
        world = self.wall(gltf, {"TEXCOORD_0": [(0, 0)] * 4, "TEXCOORD_1": WALL_UVS},
                          pbrMetallicRoughness={"baseColorTexture": texture})
        cosine, sine = math.cos(0.5), math.sin(0.5)
        self.assert_close(uvs_by_position(world), [number for u, v in WALL_UVS for number in (
            0.25 + cosine * 2 * u + sine * 3 * v, 0.5 - sine * 2 * u + cosine * 3 * v)])

    def test_lights_follow_their_nodes(self):
        gltf = alone(box())
        spot = {"type": "spot", "color": [1, 0.5, 0.25], "intensity": 40, "range": 12,
                "spot": {"innerConeAngle": 0.25, "outerConeAngle": 0.5}}
        gltf.json.update(extensionsUsed=["KHR_lights_punctual"], extensions={"KHR_lights_punctual": {"lights": [spot]}})
        gltf.place(name="porch", translation=[1, 2, 3], extensions={"KHR_lights_punctual": {"light": 0}})
        self.assertEqual(self.imported(gltf).lights,
                         [("porch", 1, (1, 2, 3), (0, 0, -1), (1, 0.5, 0.25), 40, 12, 0.25, 0.5)])


class PicturesBesideAnObj(Importing):
    def wall(self, material):
        self.write("wall.mtl", f"newmtl paint\n{material}\n")
        return self.imported(self.write("wall.obj", WALL_OBJ))

    def image(self, name, content):
        self.write(name, content)
        image, = self.wall(f"map_Kd {name}").images
        return image

    def test_colour_and_opacity(self):
        material = self.wall("Kd 0.5 0.25 1\nd 0.5").meshes[0].material
        self.assertEqual((material["color"], material["opacity"], material["blend"]), ((0.5, 0.25, 1), 0.5, True))

    def test_a_path_from_another_machine_is_found_and_v_runs_down(self):
        self.write("textures/brick.png", png(2, 2))
        for reference in r"C:\Users\me\house\Textures\Brick.PNG", "brick.png", r".\textures\brick.png":
            world = self.wall(f"Kd 0 0 0\nmap_Kd {reference}")
            self.assertEqual([image.data for image in world.images], [png(2, 2)])
            self.assertEqual(world.meshes[0].material["color"], (1, 1, 1))
            self.assert_close(uvs_by_position(world), sum(WALL_UVS, ()))

    def test_tga_becomes_png(self):
        image = self.image("a.tga", struct.pack("<3B5x4H2B", 0, 0, 2, 0, 0, 1, 1, 24, 0) + bytes((10, 20, 30)))
        self.assertEqual(image[:3], (1, 1, 1))
        self.assertEqual(zlib.decompressobj().decompress(image.data.split(b"IDAT")[1])[1:], bytes((30, 20, 10)))

    def test_dds_keeps_its_blocks(self):
        blocks = bytes(range(16 + 8))
        head = (b"DDS " + drft.u32(124, 0, 4, 8, 0, 0, 2)).ljust(84, b"\0") + b"DXT1".ljust(44, b"\0")
        self.assertEqual(self.image("a.dds", head + blocks)[:4], (5, 8, 4, drft.u32(1, 0, 2, 0) + blocks))

    def test_webp_is_measured(self):
        webp = b"RIFF" + drft.u32(26) + b"WEBPVP8L" + drft.u32(14) + b"\x2f" + drft.u32(299 | 199 << 14) + bytes(9)
        self.assertEqual(self.image("a.webp", webp)[:4], (3, 300, 200, webp))

    def test_what_cannot_be_kept_is_a_warning_that_names_it(self):
        self.write("notes.png", "not a picture")
        self.write("shine.png", png(1, 1))
        world = self.wall("map_Kd absent.png\nnorm notes.png\nmap_Ks shine.png")
        self.assertEqual((world.images, world.meshes[0].material["albedo"]), ([], -1))
        for cause in '"absent.png" is left out: it is not in', '"notes.png" is left out: it is damaged', '"shine.png"':
            self.assertIn(cause, self.warnings)
        (self.folder / "wall.mtl").unlink()
        self.imported(self.folder / "wall.obj")
        self.assertIn("wall.mtl", self.warnings)


if __name__ == "__main__":
    main()

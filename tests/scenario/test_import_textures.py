"""worldcache-bake import: what the format has no field for looks right to a renderer that has one set of uvs, repeats
every picture and shades from vertices."""
import base64
import functools
import itertools
import math
import struct

from harness import drft, main
from harness.baked import facing
from harness.models import Gltf, Importing, box, png, png_of, png_rows, sheet

RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255,) * 4
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648
# A wall of 1 x 1 m that faces +z.
WALL = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [0, 1, 2, 0, 2, 3]
# Two such walls, side by side.
WALLS = WALL[0] + [(x + 1, y, z) for x, y, z in WALL[0]], WALL[1] + [n + 4 for n in WALL[1]]
QUARTERS = png_of([[(RED, GREEN, BLUE, WHITE)[y // 8 * 2 + x // 8] for x in range(16)] for y in range(16)])
WEBP = base64.b64decode("UklGRiwAAABXRUJQVlA4TB8AAAAvAUAAAB8gEEjeHzqN+RcQFPwf3fxHZA/gBgwR/Q8BAA==")
BLOCKS = (b"DDS " + drft.u32(124, 0, 4, 4, 0, 0, 1)).ljust(84, b"\0") + b"DXT1".ljust(52, b"\0")

decoded = functools.cache(png_rows)


def quarter(u, v, wraps=(REPEAT, REPEAT)):
    """QUARTERS's colour there, by the specification; or None near an edge between two."""
    def half(place, wrap):
        place = {REPEAT: place % 1, CLAMP: min(0.9, max(0.1, place)), MIRROR: 1 - abs(place % 2 - 1)}[wrap]
        return None if abs(place * 2 - round(place * 2)) < 0.15 else int(place * 2)
    column, row = half(u, wraps[0]), half(v, wraps[1])
    return None if None in (column, row) else (RED, GREEN, BLUE, WHITE)[2 * row + column]


def seen(world, key, x, y):
    """The nearest texel of one of the first mesh's maps, at a point of the wall."""
    for triangle in world.finest():
        sides = [(b.position[0] - x) * (c.position[1] - y) - (c.position[0] - x) * (b.position[1] - y)
                 for b, c in zip((triangle * 2)[1:4], (triangle * 2)[2:5])]
        if min(sides) >= 0 < sum(sides):
            u, v = (sum(corner.uv[k] * side for corner, side in zip(triangle, sides)) / sum(sides) for k in range(2))
            rows = decoded(world.images[world.meshes[0].material[key]].data)
            return rows[math.floor(v * len(rows)) % len(rows)][math.floor(u * len(rows[0])) % len(rows[0])]
    raise AssertionError(f"nothing is at {x}, {y}")


def transformed(**fields):
    return {"extensions": {"KHR_texture_transform": fields}}


class Painting(Importing):
    def setUp(self):
        super().setUp()
        self.gltf = Gltf()

    def wall(self, material, *uv_sets, shape=WALL, **attributes):
        """Each set is a function of x and y, or a list."""
        for n, uvs in enumerate(uv_sets or [lambda x, y: (x, 1 - y)]):
            attributes[f"TEXCOORD_{n}"] = [uvs(x, y) for x, y, _ in shape[0]] if callable(uvs) else uvs
        gltf, self.gltf = self.gltf, Gltf()
        gltf.place(gltf.mesh("wall", shape, gltf.add("materials", **material), **attributes))
        return self.imported(gltf)

    def assert_shows(self, world, key, expected, width=1, channels=slice(0, 4)):
        """`expected` takes x and y, and may give None."""
        points = [(width * (i + 0.37) / 23, (j + 0.61) / 17) for i in range(23) for j in range(17)]
        wanted = [(point, color) for point in points if (color := expected(*point))]
        self.assertGreater(len(wanted), 50)
        for point, color in wanted:
            self.assert_close(seen(world, key, *point)[channels], color[channels], 2)


class Wrapping(Painting):
    def test_every_pair_of_wrap_modes(self):
        def place(x, y):
            return 4.5 * x + y - 2, 2.5 - 4 * y
        for wraps in itertools.product((REPEAT, CLAMP, MIRROR), repeat=2):
            with self.subTest(wraps):
                texture = self.gltf.texture(QUARTERS, dict(wrapS=wraps[0], wrapT=wraps[1]))
                world = self.wall({"pbrMetallicRoughness": {"baseColorTexture": texture}}, place)
                self.assert_shows(world, "albedo", lambda x, y: quarter(*place(x, y), wraps))
                areas = [facing(triangle)[2] / 2 for triangle in world.finest()]
                self.assert_close((sum(areas), sum(map(abs, areas))), (1, 1))
                self.assertEqual(self.warnings, "")

    def test_a_mesh_that_stays_within_its_picture_is_left_alone(self):
        world = self.wall({"emissiveTexture": self.gltf.texture(QUARTERS, dict(wrapS=CLAMP, wrapT=MIRROR))})
        self.assertEqual((len(world.finest()), [image.data for image in world.images]), (2, [QUARTERS]))

    def test_maps_that_wrap_differently(self):
        material = {"pbrMetallicRoughness": {"baseColorTexture": self.gltf.texture(QUARTERS)},
                    "emissiveTexture": self.gltf.texture(QUARTERS, dict(wrapS=CLAMP, wrapT=MIRROR))}
        world = self.wall(material, lambda x, y: (3 * x - 1, 3 * y))
        self.assert_shows(world, "albedo", lambda x, y: quarter(3 * x - 1, 3 * y))
        self.assert_shows(world, "emissive_map", lambda x, y: quarter(3 * x - 1, 3 * y, (CLAMP, MIRROR)))

    def test_blocks_are_clamped_by_the_mesh_and_warned_of_where_mirrored(self):
        world = self.wall({"emissiveTexture": self.gltf.texture(BLOCKS, dict(wrapS=CLAMP, wrapT=MIRROR))},
                          lambda x, y: (3 * x - 1, 3 * y))
        self.assertEqual({u for u, _ in world.meshes[0].arrays["uvs"]}, {0.125, 0.875})
        self.assertIn("repeats where it should be mirrored", self.warnings)

    def test_sharp_texels_stay_sharp(self):
        world = self.wall({"emissiveTexture": self.gltf.texture(png_of([[RED, BLUE]]), dict(magFilter=9728))})
        self.assertEqual(decoded(world.images[0].data), [[RED] * 16 + [BLUE] * 16] * 16)


class SeveralSets(Painting):
    def color_and_glow(self, **glow):
        return {"pbrMetallicRoughness": {"baseColorTexture": self.gltf.texture(QUARTERS)},
                "emissiveTexture": self.gltf.texture(QUARTERS, **glow)}

    def test_maps_with_different_transforms(self):
        for scale, tiles in (2, 3), (1.5, 5), (0.5, 4), (0.77, 2):
            world = self.wall(self.color_and_glow(**transformed(scale=[scale, scale], offset=[0.25, 0],
                                                                rotation=math.pi / 2)),
                              lambda x, y: (tiles * x, tiles * y))
            self.assert_shows(world, "albedo", lambda x, y: quarter(tiles * x, tiles * y))
            self.assert_shows(world, "emissive_map", lambda x, y: quarter(0.25 + scale * tiles * y, -scale * tiles * x))
            self.assertEqual(self.warnings, "")

    def test_a_map_on_a_second_set_is_resampled_and_the_first_is_kept(self):
        world = self.wall(self.color_and_glow(texCoord=1), lambda x, y: (x, y), lambda x, y: (y + x / 2, 1 - x))
        self.assertEqual((world.images[world.meshes[0].material["albedo"]].data, self.warnings), (QUARTERS, ""))
        self.assert_shows(world, "albedo", quarter)
        self.assert_shows(world, "emissive_map", lambda x, y: quarter(y + x / 2, 1 - x))

    def test_a_first_set_that_overlaps_itself_gives_way_to_an_atlas(self):
        for first, color in ([(x, y) for x, y, _ in WALL[0]] * 2, quarter), (lambda x, y: (0.25, 0.75), lambda x,
                                                                             y: BLUE):
            world = self.wall(self.color_and_glow(texCoord=1), first, lambda x, y: (x / 2, y), shape=WALLS)
            self.assert_shows(world, "albedo", color, width=2)
            self.assert_shows(world, "emissive_map", lambda x, y: quarter(x / 2, y), width=2)
            self.assertEqual(self.warnings, "")

    def test_tangents_stay_those_of_the_normal_maps_own_set(self):
        material = {"pbrMetallicRoughness": {"baseColorTexture": self.gltf.texture(QUARTERS)},
                    "normalTexture": self.gltf.texture(QUARTERS, texCoord=1)}
        world = self.wall(material, lambda x, y: (x, 1 - y), lambda x, y: (y, x))
        self.assertEqual(set(world.meshes[0].arrays["tangents"]), {(0, 1, 0, 1)})
        self.assert_shows(world, "normal_map", lambda x, y: quarter(y, x))

    def test_tangents_part_at_a_mirror_seam(self):
        world = self.wall({"normalTexture": self.gltf.texture(QUARTERS)}, lambda x, y: (abs(x - 1), 1 - y), shape=WALLS)
        self.assertEqual(set(world.meshes[0].arrays["tangents"]), {(1, 0, 0, 1), (-1, 0, 0, -1)})

    def test_what_would_take_too_many_texels_is_a_warning_that_names_it(self):
        self.write("sign.png", png(4, 4))
        material = {"pbrMetallicRoughness": {"baseColorTexture": self.gltf.texture(QUARTERS)},
                    "emissiveTexture": self.gltf.texture("sign.png", texCoord=1), "emissiveFactor": [1, 1, 1]}
        world = self.wall(material, lambda x, y: (9000 * x, 9000 * y), lambda x, y: (x, y))
        self.assertIn('picture "sign.png" is left out', self.warnings)
        self.assertEqual([image.data for image in world.images], [QUARTERS])
        self.assertEqual((max(world.meshes[0].arrays["uvs"]), world.meshes[0].material["emissive"]), ((9000, 9000), 0))

    def test_occlusion_over_a_tiled_surface_goes_into_the_vertices(self):
        for image, warning in (png_of([[(x, 0, 0, 255) for x in range(256)]]), ""), (QUARTERS, "loses detail"):
            material = {"pbrMetallicRoughness": {"baseColorTexture": self.gltf.texture(QUARTERS)},
                        "occlusionTexture": self.gltf.texture(image, dict(wrapS=CLAMP), texCoord=1, strength=0.5)}
            mesh, = self.wall(material, lambda x, y: (9000 * x, 9000 * y), lambda x, y: (x, y),
                              shape=sheet(12, lambda u, v: (u, v, 0))).meshes[:1]
            self.assertRegex(self.warnings, warning or "^$")
            if not warning:
                self.assert_close([sky for _, sky, _, _ in mesh.arrays["channel"]],
                                  [0.5 + x / 2 for x, _, _ in mesh.arrays["positions"]], 0.02)


class Merging(Painting):
    def test_occlusion_joins_roughness_and_metal_once_for_all_meshes(self):
        material = {"occlusionTexture": self.gltf.texture(QUARTERS, strength=0.5),
                    "pbrMetallicRoughness": {"metallicRoughnessTexture": self.gltf.texture(png(2, 2,
                                                                                               (9, 100, 200, 255)))}}
        self.gltf.place(self.gltf.mesh("", ([(x + 5, y, z) for x, y, z in WALL[0]], WALL[1]),
                                       self.gltf.add("materials", **material),
                                       TEXCOORD_0=[(0, 0)] * 4))
        world = self.wall(material, lambda x, y: (x, y))
        self.assert_shows(world, "orm_map", lambda x, y: quarter(x, y) and (quarter(x, y)[0], 100, 200, 255))
        self.assertEqual((len(world.images), world.meshes[0].material["occlusion_strength"], self.warnings),
                         (1, 0.5, ""))

    def test_a_normal_maps_scale_goes_into_its_texels(self):
        world = self.wall({"normalTexture": self.gltf.texture(png(1, 1, (204, 128, 230, 255)), scale=4 / 3)})
        self.assert_close(seen(world, "normal_map", 0.5, 0.5), (217.6, 128, 217.6, 255), 1)

    def test_webp_is_kept_and_ktx2_gives_way_to_its_fallback(self):
        self.gltf.json["extensionsRequired"] = ["EXT_texture_webp", "KHR_texture_basisu"]
        textures = [self.gltf.texture(data) for data in (WEBP, QUARTERS, b"\xabKTX 20\xbb")]
        self.gltf.json["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}},
                                      {"source": 1, "extensions": {"KHR_texture_basisu": {"source": 2}}},
                                      {"extensions": {"KHR_texture_basisu": {"source": 2}}}]
        world = self.wall({"pbrMetallicRoughness": {"baseColorTexture": textures[0]}, "normalTexture": textures[1],
                           "emissiveTexture": textures[2]})
        self.assertEqual([image[:4] for image in world.images], [(3, 2, 2, WEBP), (1, 16, 16, QUARTERS)])
        self.assertRegex(self.warnings, "^[^\n]*KTX2.*Convert them to PNG.*\n$")

    def test_a_picture_that_claims_a_vast_size_is_not_decoded(self):
        vast = QUARTERS[:16] + struct.pack(">II", 8000, 8000) + QUARTERS[24:]
        self.assertEqual(self.wall({"occlusionTexture": self.gltf.texture(vast)}).images, [])
        self.assertRegex(self.warnings, '"image 0" is left out: .* too large')


class Surfaces(Painting):
    def material(self, extension, fields, **pbr):
        return self.wall({"extensions": {"KHR_materials_" + extension: fields},
                          "pbrMetallicRoughness": pbr}).meshes[0].material

    def test_roughness_and_specular_are_in_vertices_and_copies(self):
        paint = self.gltf.add("materials", pbrMetallicRoughness={"roughnessFactor": 0.25, "metallicFactor": 0})
        crate = self.gltf.mesh("crate", box(), paint)
        for mesh, x in (crate, 0), (crate, 2), (self.gltf.mesh("wall", WALL, paint), 4):
            self.gltf.place(mesh, translation=[x, 0, 0])
        world = self.imported(self.gltf)
        wall, crates = (world.meshes[n] for n in world.regions[0].levels[0].meshes)
        specular = wall.material["specular"]
        self.assertGreater(specular, 0)
        self.assertEqual((set(wall.arrays["roughness"]), set(wall.arrays["specular"])), ({(0.25,)}, {(specular,)}))
        self.assertEqual((crates.bits & 9, crates.surfaces[0][8], crates.surfaces[0][4]), (9, 0.25, specular))

    def test_a_polished_metal_has_the_map_that_its_metalness_scales(self):
        world = self.wall({"pbrMetallicRoughness": {"metallicFactor": 0.75, "roughnessFactor": 0.25}})
        material = world.meshes[0].material
        self.assertEqual((seen(world, "orm_map", 0.5, 0.5), material["metallic_scale"], material["roughness_scale"]),
                         (WHITE, 0.75, 0.25))

    def test_emissive_strength(self):
        mesh, = self.wall({"emissiveFactor": [1, 0.5, 0],
                           "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 5}}}).meshes
        self.assertEqual((set(mesh.arrays["emissive"]), set(mesh.arrays["emissive_color"])), ({(5,)}, {(1, 0.5, 0)}))

    def test_unlit_is_a_glow_of_its_colour_on_black(self):
        colors = [(1, 1, 1), (0.5, 1, 1), (1, 0.5, 1), (0, 0, 0)]
        pbr = {"baseColorFactor": [1, 0.5, 0, 1], "baseColorTexture": self.gltf.texture(QUARTERS)}
        mesh, = self.wall({"extensions": {"KHR_materials_unlit": {}}, "pbrMetallicRoughness": pbr},
                          COLOR_0=colors).meshes
        glows = dict(zip(mesh.arrays["positions"], mesh.arrays["emissive_color"]))
        for position, (red, green, _) in zip(WALL[0], colors):
            self.assert_close(glows[position], (red, green / 2, 0))
        self.assertEqual((set(mesh.arrays["colors"]), set(mesh.arrays["emissive"])), ({(0, 0, 0)}, {(1,)}))
        self.assertEqual([mesh.material[key] for key in ("emissive_map", "metallic_scale", "reflectivity")], [0, 0, 0])

    def test_glass_is_tinted_by_its_colour_and_metal_lets_nothing_through(self):
        glass = self.material("transmission", {"transmissionFactor": 1}, baseColorFactor=[1, 0.25, 0.5, 1],
                              metallicFactor=0, roughnessFactor=0.5)
        self.assertEqual((glass["transmission"], glass["tint"], glass["frost"], self.warnings),
                         (1, (1, 0.25, 0.5), 0.5, ""))
        metal = self.material("transmission", {"transmissionFactor": 1}, baseColorFactor=[1, 0, 0, 1])
        self.assertEqual((metal["transmission"], metal["tint"]), (0, (1, 1, 1)))

    def test_a_transmission_map_becomes_opacity_with_a_warning(self):
        fields = {"transmissionFactor": 1, "transmissionTexture": self.gltf.texture(QUARTERS)}
        world = self.wall({"extensions": {"KHR_materials_transmission": fields}})
        self.assertEqual((world.meshes[0].material["blend"], seen(world, "albedo", 0.75, 0.75)), (True, WHITE))
        self.assertLess(seen(world, "albedo", 0.25, 0.75)[3], 64)
        self.assertIn("becomes plain opacity", self.warnings)

    def test_specular_and_glossiness_become_metal_only_where_they_are(self):
        for diffuse, specular, color, metal in ((0.8, 0.1, 0.1), (0.04,) * 3, (0.8, 0.1, 0.1),
                                                0), ((0, 0, 0), (1, 0.75, 0.25), (1, 0.75, 0.25), 1):
            found = self.material("pbrSpecularGlossiness",
                                  dict(diffuseFactor=[*diffuse, 1], specularFactor=specular, glossinessFactor=0.75))
            self.assert_close((*found["color"], found["metallic_scale"], found["reflectivity"], found["roughness"]),
                              (*color, metal, 0.75 * metal, 0.25))

    def test_specular_and_glossiness_maps_are_converted_by_texel(self):
        fields = {"diffuseTexture": self.gltf.texture(png_of([[(200, 50, 50, 255), (0, 0, 0, 255)]])),
                  "specularGlossinessTexture": self.gltf.texture(png_of([[(56, 56, 56, 55), (255, 220, 130, 255)]]))}
        world = self.wall({"extensions": {"KHR_materials_pbrSpecularGlossiness": fields}})
        self.assertEqual([seen(world, key, x, 0.5)[:3] for key in ("albedo", "orm_map") for x in (0.25, 0.75)],
                         [(200, 50, 50), (255, 220, 130), (255, 200, 0), (255, 0, 255)])


if __name__ == "__main__":
    main()

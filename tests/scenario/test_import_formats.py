"""worldcache-bake import: OBJ, MTL, PLY, Collada and FBX, as they are specified and as programs write them."""
import json
import math
import re
import struct
import unittest

from harness import drft, main, sanitized
from harness.baked import bounds, facing, points_of
from harness.models import Gltf, Importing, alone, box, png

ELL = (0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
MAPPED = TRIANGLE + "vt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
ORANGE = 1, 0.21586, 0  # sRGB 255, 128, 0
GREY = 0.6, 0.6, 0.6


class Formats(Importing):
    def assert_ell(self, world):
        areas = [facing(triangle)[2] / 2 for triangle in world.finest()]
        self.assertTrue(all(area > 0 for area in areas), areas)
        self.assertAlmostEqual(sum(areas), 3)

    def corners(self, world, field):
        """One of a Corner's fields, by position."""
        return {corner.position: getattr(corner, field) for triangle in world.finest() for corner in triangle}

    def assert_uvs(self, world, *expected):
        uvs = self.corners(world, "uv")
        self.assert_close([*uvs[0, 0, 0], *uvs[1, 0, 0], *uvs[0, 1, 0]], [number for uv in expected for number in uv])


class Obj(Formats):
    def obj(self, text, *options):
        return self.imported(self.write("model.obj", text), *options)

    def test_a_concave_polygon_is_covered_once(self):
        self.assert_ell(self.obj("".join(f"v {x} {y} 0\n" for x, y in ELL) + "f 1 2 3 4 5 6\n"))
        self.assertEqual(self.warnings, "")

    def test_every_spelling_of_a_number_and_of_an_index(self):
        for text in ("v .5 0 0\nv +2. 0 0\nv 0 -.2E1 0\nv 0 0 2\nf 1 2 3",
                     "v 0,5 0,0 0,0\rv 2 0 0 1\rv 0 -2,0 0\rf -3 -2 -1 #last\r\x1a",
                     "# C:\\work\\\nf 1//1 \\\n  2//1 \\\r\n3//1\nv 5e-1 0 0\nv 2 0 0\nv 0 -2 0\nvn -1.#IND 0 nan\n",
                     "v .5 0 0\nv oops\nv 2 0 0\nv 0 -2 0\nf 1/1/1 3/2/1 4/3/1\n"):
            with self.subTest(text):
                self.assertCountEqual(points_of(self.obj(text).finest()), [(0.5, 0, 0), (2, 0, 0), (0, -2, 0)])
                self.assertEqual(self.warnings, "")

    def test_it_is_known_by_its_content_under_another_ending(self):
        world = self.imported(self.write("model.txt", "o wall\nv .5 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\nf 1 2 3\n"))
        self.assertEqual(world.box, [0, 0, 0, 2, 2, 0])

    def test_what_would_give_wrong_triangles_is_refused_by_line(self):
        for text, cause in ((TRIANGLE + "f 1 2 4\n", "line 4: the face index 4 is past the file's 3 vertices"),
                            (TRIANGLE + "f 0 1 2\n", 'line 4: the face index "0"'),
                            (TRIANGLE + "f 1 2 -4\n", 'line 4: the face index "-4"'),
                            (TRIANGLE + "f 1 2 3x\n", 'line 4: the face index "3x"'),
                            (TRIANGLE + "f 1 2 99999999999999999999\n", "line 4: the face index"),
                            (TRIANGLE + "vt 0 0\nf 1/1 2/1 3/2\n", "line 5: .* 1 texture vertices"),
                            ("v 1.234,5 0 0\n" + TRIANGLE + "f 1 2 3\n", "line 1: .* not three numbers"),
                            (TRIANGLE + "v 0 inf 0\nf 1 2 4\n", "line 4: .* not finite"),
                            ((TRIANGLE + "f 1 2 3\n").encode("utf-16-le"), "it is not text")):
            with self.subTest(cause):
                self.assert_refused(self.write("model.obj", text), cause)

    def test_what_is_left_out_is_named(self):
        self.obj(TRIANGLE + "v 1 1 0\nf 1 2 3\nsurf 0 1 0 1 1 2 3\ncall other.obj\nf 1 2 3 4\nusemtl oak\nf 1 2 3\n")
        for cause in "free-form surfaces are left out", 'no statement "call"', "cross themselves", "no mtllib":
            self.assertIn(cause, self.warnings)

    def test_vertex_colours_are_srgb_to_1_or_to_255_on_some_vertices_or_all(self):
        for color in "255 128 0", "1 0.501961 0", "1 0.501961 0 1":
            colors = self.corners(self.obj(TRIANGLE + f"v 0 0 1 {color}\nv 1 0 1 {color}\nv 0 1 1 {color}\n"
                                           "v 5 5 5\nf 1 2 3\nf 4 5 6\nf 1 2 7\n"), "color")
            for position, found in colors.items():
                self.assert_close(found, ORANGE if position[2] == 1 else GREY)

    def test_objects_and_groups_name_all_their_materials(self):
        faces = "usemtl bark\nf 1 2 3\nusemtl leaves\nf 1 3 2\nusemtl bark\nf 2 3 1\n"
        world = self.obj(TRIANGLE + "o old oak #2\n" + faces + 'o "elm"\nf 1 2 3\ng crown\nf 1 2 3\n', "--asset")
        self.assertEqual([(mesh.material["name"], len(mesh.indices)) for mesh in world.meshes],
                         [("old oak #2", 6), ("old oak #2", 3), ("elm", 3), ("crown", 3)])
        self.assertEqual(world.markers, [])

    def test_an_objects_name_makes_its_groups_collision_only(self):
        world = self.obj(TRIANGLE + "v 0 0 1\nv 1 0 1\nv 0 1 1\no wall\nf 1 2 3\no fence-colonly\ng mesh1\nf 4 5 6\n")
        self.assertEqual(bounds(points_of(world.finest()))[5], 0)
        self.assertIn(1, {point[2] for triangle in world.regions[0].collision for point in triangle})

    def test_smoothing_groups_say_where_edges_are(self):
        roof = "v 0 0 0\nv 0 0 1\nv 1 %s 1\nv 1 %s 0\nv 2 0 0\nv 2 0 1\ns %s\nf 1 2 3 4\ns %s\nf 4 3 6 5\n"
        for rise, left, right, is_smooth in (0.1, "off", 0, False), (0.1, 1, 2, False), (3, 7, 7, True):
            world = self.obj(roof % (rise, rise, left, right))
            ridge = [abs(corner.normal[0]) for triangle in world.finest() for corner in triangle
                     if corner.position[0] == 1]
            self.assert_close(ridge, [0 if is_smooth else rise / math.hypot(1, rise)] * 6)

    def test_map_coordinates_keep_their_millimetres(self):
        world = self.obj("v 500000.123 0 5400000.456\nv 500001.124 0 5400000.456\n"
                         "v 500000.123 0 5399998.453\nf 1 2 3\n", "--recentre")
        self.assert_close((world.box[3] - world.box[0], world.box[5] - world.box[2]), (1.001, 2.003))


class Mtl(Formats):
    def painted(self, statements, mtllib="paint.mtl", name="wall"):
        self.write("paint.mtl", f"newmtl {name}\n{statements}\n")
        return self.imported(self.write("model.obj", f"usemtl {name}\n{MAPPED}mtllib {mtllib}\n"))

    def test_libraries_are_found_however_they_are_listed_and_the_first_wins(self):
        self.write("red paint.mtl", "\ufeffnewmtl Material #25\r\n\tKd 1 0 0 # red\r\n".encode("utf-16-le"))
        self.write("other.mtl", "newmtl other\nKd 0 1 0\n")
        self.write("bare", "newmtl other\n")
        for mtllib in ("red paint.mtl", '"red paint.mtl"', "other.mtl red paint.mtl paint.mtl",
                       'other.mtl "RED PAINT.MTL" "paint.mtl"', "bare other.mtl C:\\work\\red paint.mtl"):
            with self.subTest(mtllib):
                material = self.painted("Kd 0 0 1", mtllib, "Material #25").meshes[0].material
                self.assertEqual((material["color"], self.warnings), ((1, 0, 0), ""))
        self.painted("", "gone.mtl paint.mtl")
        self.assertIn('material file "gone.mtl" is not found', self.warnings)
        self.assert_close(self.painted("", "other.mtl").meshes[0].material["color"], GREY)
        self.assertIn('material "wall" is in none', self.warnings)

    def test_d_outranks_tr_and_nothing_vanishes_without_a_word(self):
        for statements, opacity, warning in (("d 1\nTr 1", 1, ""), ("Tr 0\nd .25", 0.25, ""), ("Tr 0.25", 0.75, ""),
                                             ("d -halo 0.5", 0.5, ""), ("Tr 1", 1, "Tr 1"), ("d 0", 0, "invisible")):
            with self.subTest(statements):
                material = self.painted(statements).meshes[0].material
                self.assertEqual((material["opacity"], material["blend"]), (opacity, opacity < 1))
                self.assertRegex(self.warnings, warning or "^$")

    def test_one_number_is_a_grey_and_a_bad_one_is_named(self):
        material = self.painted("KD .5\nKe 0 2 0\nPr 0.25\nPm 1\nKs spectral sun.rfl").meshes[0].material
        self.assertEqual([material[key] for key in ("color", "emissive_color", "roughness", "metallic_scale")],
                         [(0.5, 0.5, 0.5), (0, 2, 0), 0.25, 1])
        self.assertIn("paint.mtl: line 6 is left out", self.warnings)

    def test_a_maps_scale_and_offset_move_its_coordinates(self):
        for name in "red blue.png", "1.png":
            self.write(name, png(2, 2))
        for statement, uvs in (('"red blue.png"', ((0, 1), (1, 1), (0, 0))),
                               ("-s 4 4 1 red blue.png", ((0, 1), (4, 1), (0, -3))),
                               ("-s 4 4 1.png", ((0, 1), (4, 1), (0, -3))), ("-s 4 1.png", ((0, 1), (4, 1), (0, 0))),
                               ('-blendu on -o .25 .5 -mm 0 1 -s 2 3 "1.png"',
                                ((0.25, 0.5), (2.25, 0.5), (0.25, -2.5)))):
            with self.subTest(statement):
                world = self.painted(f"map_Kd {statement}")
                self.assertEqual((world.meshes[0].material["albedo"], self.warnings), (0, ""))
                self.assert_uvs(world, *uvs)

    def test_pictures_are_found_beside_a_library_in_another_folder(self):
        self.write("looks/stone.mtl", "newmtl wall\nmap_Kd stone.png\nmap_d holes.png\nmap_Pr stone.png\n")
        self.write("looks/stone.png", png(2, 2))
        self.write("looks/holes.png", png(2, 2, (0, 0, 0, 255)))
        material = self.painted("", "looks/stone.mtl").meshes[0].material
        self.assertEqual((material["cutout"], self.warnings), (0.5, ""))
        self.assertGreaterEqual(min(material["albedo"], material["orm_map"]), 0)


def ply(elements, encoding="ascii", comment="made by a test"):
    """An element is (name, properties, rows). A property is "TYPE NAME", or "list COUNT_TYPE TYPE NAME"."""
    codes = dict(uchar="B", uint8="B", short="h", ushort="H", int="i", float="f", float32="f", double="d")
    head, body = f"ply\nformat {encoding} 1.0\ncomment {comment}\n", b""
    for name, properties, rows in elements:
        head += f"element {name} {len(rows)}\n" + "".join(f"property {words}\n" for words in properties)
        for row in rows:
            typed = []
            for words, value in zip(map(str.split, properties), row):
                typed += [(words[1], len(value)), *((words[2], item) for item in value)] if words[0] == "list" \
                    else [(words[0], value)]
            body += " ".join(str(value) for _, value in typed).encode() + b"\n" if encoding == "ascii" else b"".join(
                struct.pack((">" if "big" in encoding else "<") + codes[kind], value) for kind, value in typed)
    return head.encode() + b"end_header\n" + body


XYZ = ["float x", "float y", "float z"]
INDICES = ["list uchar int vertex_indices"]
POINTS = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
FACE = "face", INDICES, [[(0, 1, 2)]]


class Ply(Formats):
    def ply(self, *elements, **options):
        return self.imported(self.write("model.ply", ply(elements, **options)))

    def test_a_concave_polygon_in_every_encoding_among_other_properties(self):
        vertices = "vertex", ["uchar flags", "double x", "list uint8 short links", "short y", "float32 z"], \
            [(10, x, (1, -2), y - 5, 0) for x, y in ELL]
        face = "face", ["list ushort uchar vertex_index", "float quality"], [(range(6), 0.5)]
        for encoding in "ascii", "binary_little_endian", "binary_big_endian":
            for elements in (vertices, face), (face, vertices):
                world = self.ply(*elements, encoding=encoding)
                self.assert_ell(world)
                self.assertEqual((world.box, self.warnings), ([0, -5, 0, 2, -3, 0], ""))

    def test_text_reads_the_same_however_it_was_saved(self):
        text = ply([("vertex", XYZ, [(".5", 0, 0), (2, 0, 0), (0, "2.", 0)]), FACE]).decode()
        for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.replace("\n", "\r"), text.encode("utf-16"),
                      text.replace(" ", "\t ").replace("\n", " \n\n").strip()):
            self.assertEqual(self.imported(self.write("MODEL.PLY", saved)).box, [0, 0, 0, 2, 2, 0])

    def test_colours_are_srgb_on_vertices_or_faces(self):
        for kind, color in (("uchar", (255, 128, 0)), ("float", (1, 128 / 255, 0)), ("float", (255, 128, 0)),
                            ("ushort", (65535, 128 * 257, 0))):
            rgb = [f"{kind} {name}" for name in ("red", "green", "blue")]
            for elements in ((("vertex", XYZ + rgb, [point + color for point in POINTS]), FACE),
                             (("vertex", XYZ, POINTS), ("face", INDICES + rgb, [((0, 1, 2), *color)]))):
                for found in self.corners(self.ply(*elements), "color").values():
                    self.assert_close(found, ORANGE)

    def test_a_texture_with_coordinates_on_vertices_or_faces(self):
        self.write("scan 1.png", png(2, 2))
        for elements in ((("vertex", XYZ + ["float s", "float t"], [point + point[:2] for point in POINTS]), FACE),
                         (("vertex", XYZ, POINTS),
                          ("face", INDICES + ["list uchar float texcoord"], [((0, 1, 2), (0, 0, 1, 0, 0, 1))]))):
            world = self.ply(*elements, comment="TextureFile scan 1.png")
            self.assertEqual(world.meshes[0].material["albedo"], 0)
            self.assert_uvs(world, (0, 1), (1, 1), (0, 0))

    def test_strips_keep_their_winding(self):
        self.assert_ell(self.ply(("vertex", XYZ, [(x, y, 0) for x, y in ELL]),
                                 ("tristrips", ["list int int vertex_indices"], [[(1, 2, 0, 3, -1, 3, 4, 0, 5)]])))

    def test_counts_and_indices_that_cannot_be_true_are_refused(self):
        good = ply([("vertex", XYZ, POINTS), FACE])
        packed = ply([("vertex", XYZ, POINTS), FACE], "binary_little_endian")
        for content, cause in ((good.replace(b"vertex 3", b"vertex 4000000000"), "no room for its 4000000000"),
                               (packed[:-2], "face 0: it is cut short"), (good[:-3], "cut short"),
                               (good.replace(b"3 0 1 2", b"3 0 1 3"), "names vertex 3 of 3"),
                               (good.replace(b"3 0 1 2", b"4000000000 0 1 2"), "cut short"),
                               (good.replace(b"1 0 0", b"1 0 0 7"), "line 12 does not have the numbers"),
                               (good.replace(b"float z", b"real z"), 'no type "real"'),
                               (good.replace(b"element face", b"element_face"), "line 8: .* no declaration"),
                               (ply([("vertex", XYZ, POINTS)]), "only points")):
            with self.subTest(cause):
                self.assert_refused(self.write("model.ply", content), cause)


CENTIMETRES_Z_UP = '<unit meter="0.01"/><up_axis>Z_UP</up_axis>'


def collada(points, asset="", nodes="", colors=None):
    """One polygon, in a node "wall"."""
    def source(name, rows, keys):
        params = "".join(f'<param name="{key}" type="float"/>' for key in keys)
        numbers = " ".join(str(number) for row in rows for number in row)
        return (f'<source id="{name}"><float_array id="{name}-numbers" count="{3 * len(rows)}">{numbers}</float_array>'
                f'<technique_common><accessor source="#{name}-numbers" count="{len(rows)}" stride="3">{params}'
                '</accessor></technique_common></source>')
    painted = '<input semantic="COLOR" source="#colors" offset="0"/>' if colors else ""
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_cameras><camera id="lens"><optics><technique_common><perspective><yfov>40</yfov></perspective>
</technique_common></optics></camera></library_cameras>
<library_geometries><geometry id="wall-mesh" name="shape"><mesh>{source("points", points, "XYZ")}
{source("colors", colors, "RGB") if colors else ""}
<vertices id="corners"><input semantic="POSITION" source="#points"/></vertices>
<polylist count="1"><input semantic="VERTEX" source="#corners" offset="0"/>{painted}<vcount>{len(points)}</vcount>
<p>{" ".join(map(str, range(len(points))))}</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene" name="Scene">
<node id="ID1" name="wall"><instance_geometry url="#wall-mesh"/></node>{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


def fbx(points, centimetres=100, z_up=False, models=()):
    """One polygon, in a node "wall". A model is (name, kind, properties) and perhaps its parent's name; a mesh shares
    that polygon."""
    axes = dict(UpAxis=2, FrontAxis=1, FrontAxisSign=-1) if z_up else {}
    settings = "".join(f'P: "{key}", "int", "Integer", "",{value}\n' for key, value in axes.items())
    indices = ",".join(map(str, [*range(len(points) - 1), -len(points)]))
    objects = links = ""
    numbers = {}
    for number, (name, kind, properties, *parent) in enumerate([("wall", "Mesh", []), *models], 10):
        numbers[name] = number
        lines = "".join(f"P: {line}\n" for line in properties)
        objects += f'Model: {number}, "Model::{name}", "{kind}" {{\nVersion: 232\nProperties70: {{\n{lines}}}\n}}\n'
        links += f'C: "OO",{number},{numbers[parent[0]] if parent else 0}\n'
        links += f'C: "OO",1,{number}\n' if kind == "Mesh" else ""
    return f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{\nFBXHeaderVersion: 1003\nFBXVersion: 7400\n}}
GlobalSettings: {{\nProperties70: {{\n{settings}P: "UnitScaleFactor", "double", "Number", "",{centimetres}\n}}\n}}
Objects: {{\nGeometry: 1, "Geometry::", "Mesh" {{
Vertices: *{3 * len(points)} {{\na: {",".join(str(number) for point in points for number in point)}\n}}
PolygonVertexIndex: *{len(points)} {{\na: {indices}\n}}\n}}\n{objects}}}
Connections: {{\n{links}}}\n"""


def binary_fbx(text):
    """The same as what fbx() gives, in the form that programs export."""
    def encoded(word, key):
        if word.startswith('"'):
            data = "\0\1".join(word.strip('"').split("::")[::-1]).encode()
            return b"S" + struct.pack("<I", len(data)) + data
        kind = "q" if key in ("Model", "Geometry", "C") else "d" if key == "real" else "i"
        return {"q": b"L", "d": b"D", "i": b"I"}[kind] + struct.pack("<" + kind, (float if kind == "d" else int)(word))

    def records(lines, at):
        data = b""
        for line in iter(lambda: next(lines, "}"), "}"):
            key, rest = line.split(":", 1)
            words, start = re.findall(r'"[^"]*"|[-\d.]+', rest), at + len(data)
            if "*" in rest:
                kind, numbers = "d" if key == "Vertices" else "i", next(lines)[2:].split(",")
                array = struct.pack(f"<{len(numbers)}{kind}", *map(float if kind == "d" else int, numbers))
                values = [kind.encode() + struct.pack("<3I", len(numbers), 0, len(array)) + array]
                next(lines)
            else:
                values = [encoded(word, "real" if key == "P" and words[1] != '"int"' else key) for word in words]
            body = bytes([len(key)]) + key.encode() + b"".join(values)
            if rest.endswith("{") and "*" not in rest:
                body += records(lines, start + 12 + len(body))
            data += struct.pack("<3I", start + 12 + len(body), len(values), sum(map(len, values))) + body
        return data + bytes(13)
    head = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
    return head + records(iter(text.splitlines()[1:]), len(head))


class ThroughAssimp(Formats):
    def test_a_concave_polygon_is_covered_once(self):
        points = [(x, y, 0) for x, y in ELL]
        lines = "".join(f"{x} {y} 0\n" for x, y in ELL)
        for name, content in (("l.dae", collada(points)), ("wide.dae", collada(points).encode("utf-16")),
                              ("l.fbx", fbx(points)),
                              ("l.off", f"OFF\n6 1 0\n{lines}6 0 1 2 3 4 5\n")):
            with self.subTest(name):
                self.assert_ell(self.imported(self.write(name, content)))
                self.assertEqual(self.warnings, "")

    def test_up_and_scale_replace_the_files_own(self):
        sail = (0, 0, 0), (200, 0, 0), (0, 0, 300)
        for name, content in (("sail.dae", collada(sail, CENTIMETRES_Z_UP)),
                              ("sail.fbx", fbx(sail, 1, z_up=True))):
            for options, expected in (((), (2, 3, 0)), (("--up", "z"), (2, 3, 0)), (("--scale", 0.01), (2, 3, 0)),
                                      (("--up", "z", "--scale", 0.01), (2, 3, 0)), (("--scale", 0.1), (20, 30, 0)),
                                      (("--up", "y"), (2, 0, 3))):
                with self.subTest(name, options=options):
                    self.assert_close(self.imported(self.write(name, content), *options).box, (0, 0, 0, *expected))

    def test_collada_vertex_colours_are_srgb(self):
        world = self.imported(self.write("model.dae", collada(POINTS, colors=[(1, ".501961", 0)] * 3)))
        for found in self.corners(world, "color").values():
            self.assert_close(found, ORANGE)

    def test_collada_nodes_go_by_their_names_and_cameras_are_no_markers(self):
        nodes = '<node id="ID2" name="start 1"><translate>100 200 300</translate></node><node id="gate"/>' \
                '<node id="ID3" name="eye"><instance_camera url="#lens"/></node>' \
                '<node id="ID4" name="fence-colonly"><translate>0 0 500</translate>' \
                '<instance_geometry url="#wall-mesh"/></node>'
        world = self.imported(self.write("model.dae", collada(POINTS, CENTIMETRES_Z_UP, nodes)))
        markers = {marker.name: marker.position for marker in world.markers}
        self.assertCountEqual(markers, ["start 1", "gate"])
        self.assert_close(markers["start 1"], (1, 3, -2))
        self.assertEqual((len(world.finest()), len(world.regions[0].collision)), (1, 2))

    def test_fbx_nulls_are_markers_with_their_user_properties(self):
        start = ['"Lcl Translation", "Lcl Translation", "", "A",100,200,300', '"InheritType", "enum", "", "",1',
                 '"RotationActive", "bool", "", "",1', '"PreRotation", "Vector3D", "Vector", "",0,90,0',
                 '"RotationPivot", "Vector3D", "Vector", "",0,5,0', '"team", "KString", "", "U", "red"',
                 '"lives", "int", "Integer", "U",3', '"speed", "double", "Number", "U",0.1',
                 '"UDP3DSMAX", "KString", "", "U", "door = north gate&cr;&lf;locked = true&cr;&lf;"']
        grass = ['"Lcl Translation", "Lcl Translation", "", "A",0,0,500', '"collision", "bool", "", "U",0']
        models = ("start", "Null", start), ("grass", "Mesh", grass)
        world = self.imported(self.write("level.fbx", fbx(POINTS, 1, models=models)))
        marker, = world.markers
        self.assertEqual((marker.name, json.loads(marker.extras)),
                         ("start", {"team": "red", "lives": 3, "speed": 0.1, "door": "north gate", "locked": True}))
        self.assert_close(marker.position, (1, 2, 3))
        self.assertEqual((len(world.finest()), len(world.regions[0].collision)), (2, 1))

    def test_fbx_hidden_nodes_and_coarser_lods_are_left_out_with_a_warning(self):
        def at(z, visibility=1):
            return [f'"Lcl Translation", "Lcl Translation", "", "A",0,0,{z}',
                    f'"Visibility", "Visibility", "", "A",{visibility}']
        text = fbx(POINTS, models=(
            ("shown", "Mesh", at(10)), ("scaffold", "Mesh", at(20, 0)), ("plank", "Mesh", at(10), "scaffold"),
            ("fence-colonly", "Mesh", at(40, 0)), ("tree", "LodGroup", []), ("near", "Mesh", at(50, 0), "tree"),
            ("far", "Mesh", at(60), "tree"), ("rock_LOD0", "Mesh", at(70)), ("rock_LOD1", "Mesh", at(80)),
            ("lone_LOD1", "Mesh", at(90))))
        for content in text, binary_fbx(text):
            world = self.imported(self.write("level.fbx", content))
            self.assertCountEqual([round(t[0].position[2], -1) for t in world.finest()], [0, 10, 50, 70, 90])
            self.assertEqual(len(world.regions[0].collision), 6)
            self.assertRegex(self.warnings, "hidden meshes .* left out(.|\n)*only the finest level of an LOD group")
        twins = fbx(POINTS, models=(("twin", "Mesh", at(10)), ("twin", "Mesh", at(20, 0))))
        self.assertEqual(len(self.imported(self.write("twins.fbx", twins)).finest()), 3)
        self.assertIn("the same names", self.warnings)

    @unittest.skipIf(sanitized(), "a sanitizer ends the process when memory is refused")
    def test_a_count_that_the_file_cannot_hold_takes_no_memory(self):
        self.assert_refused(self.write("model.off", "OFF\n900000000 1 0\n0 0 0\n3 0 0 0\n"), "the limit of 512 MiB")

    def test_a_scene_with_no_mesh_gets_none_made_up(self):
        text = collada(POINTS, nodes='<node id="start"><translate>1 2 3</translate></node>')
        text = text.replace('<instance_geometry url="#wall-mesh"/>', "")
        self.assert_refused(self.write("model.dae", text), "no triangles")


class InAScatterPack(Importing):
    TRUNK, CROWN, STUMP = box((-1, 0, -1, 1, 3, 1)), box((-2, 2, -2, 2, 6, 2)), box((-1, 0, -1, 1, 2, 1))

    def asset(self, name, model):
        self.imported(model, "--asset")
        return self.output.rename(self.folder / f"{name}.drft")

    def from_0_1_0(self, name, *bounds):
        """As that version's importer wrote it, with nothing to say where the numbers came from."""
        file = drft.File()
        head = drft.f32(1, *bounds[0]) + drft.string("oak.gltf") + drft.string("worldcache-bake 0.1.0")
        file.chunks[0] = drft.Chunk("HEAD", head, True)
        for each in bounds:
            file.box(each)
        file.materials([(f"oak-{n}", (1, 1, 1), -1) for n in range(len(bounds))])
        return file.write(self.folder / f"{name}.drft")

    def test_the_materials_of_one_tree_are_one_lod_and_true_lods_stay_apart(self):
        def tree(*shapes):
            gltf = Gltf()
            for shape in shapes:
                gltf.mesh("oak", shape)
            gltf.json["meshes"][0]["primitives"] += gltf.json["meshes"].pop()["primitives"]
            gltf.place(0)
            return gltf

        def obj(name, *materials):
            return self.write("oak.obj", f"o {name}\nv 0 0 0\nv 1 0 1\nv 0 3 0\nv 0 6 0\n"
                              "usemtl %s\nf 1 2 3\nusemtl %s\nf 2 3 4\n" % materials)

        lods = Gltf()
        lods.place(lods.mesh("oak-0", self.TRUNK))
        lods.place(lods.mesh("oak-1", self.CROWN))
        tops = {self.asset("parts", tree(self.TRUNK, self.CROWN)): {0, 2, 3, 6},
                self.asset("nested", tree(self.TRUNK, self.STUMP)): {0, 2, 3},
                self.asset("lods", lods): {0, 3}, self.asset("single", alone(self.TRUNK)): None,
                self.asset("object", obj("oak", "bark", "leaves")): {0, 3, 6},
                self.asset("materials", obj("tree", "oak-0-bark", "oak-0-leaves")): {0, 3, 6},
                self.from_0_1_0("old_parts", (-1, 0, -1, 1, 3, 1), (-2, 2, -2, 2, 6, 2)): {0, 2, 3, 6},
                self.from_0_1_0("old_crown_first", (-2, 2, -2, 2, 6, 2), (-1, 0, -1, 1, 3, 1)): {0, 2, 3, 6},
                self.from_0_1_0("old_lods", (-2, 0, -2, 2, 6, 2), (-2, 0, 0, 2, 7, 0.1)): {0, 6}}
        daemon = self.daemon({path.stem: {"terrain": {"flat": 0}, "scatter": {"packs": {"wood": {
            "asset": path, "rows": {"oak": {}}, "cell": 16, "lods": [200]}}}} for path in tops})
        self.assertIn('the file has "shape"', daemon.world("single", "failed")["error"])
        for path, heights in tops.items():
            if heights:
                with self.subTest(path.stem):
                    daemon.ctl("export", path.stem, "--box", "1,-1,1,15,9,15", "-o", self.folder / "wood.obj")
                    lines = (self.folder / "wood.obj").read_text().splitlines()
                    found = {round(float(line.split()[2])) for line in lines if line.startswith("v ")}
                    self.assertEqual({height for height in found if height >= 0}, heights)


if __name__ == "__main__":
    main()

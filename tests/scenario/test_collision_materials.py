"""A hit says which material it met, through the real daemon."""
from harness import PATIENCE_S, Scenario, drft, main
from harness.collision import Collider

NOT_SOLID = 1
FAR = (3000000.5, -20, -4000000.25)


def floors(count, names=("stone", "wood"), runs=((12, 0), (24, 1), (36, 0), (1000, 1)), **options):
    """`count` regions of 100 m along x. Each has four slabs of 12 triangles, 10 m apart, with their tops at y = 0."""
    file = drft.File("floors", (0, -1, 0, 100 * count, 0, 10))
    for number in range(count):
        positions, indices = [], []
        for x in range(100 * number, 100 * number + 40, 10):
            points, faces = drft.box_triangles((x, -1, 0, x + 10, 0, 10))
            indices += [index + len(positions) // 3 for index in faces]
            positions += points
        file.region(number, (100 * number, -1, 0, 100 * number + 40, 0, 10), [(0, [file.mesh_count])],
                    collision=(positions, indices))
        if names:
            file.material_names("WCRM", names, runs, **options)
        file.mesh(positions, indices)
    return file


class Materials(Scenario):
    def serve(self, file, at=(0, 0, 0), **world):
        path = file.write(self.folder / "level.drft")
        self.served = self.daemon({"level": {"files": [{"url": path, "at": at}], **world}})
        return Collider(self.enter(self.served.spawn("tests/scenario/tools/collider", "level")))

    def below(self, *places):
        hits = self.served.ask_list("raycast", "level", stdin="".join(f"{x} 9 {z} 0 -1 0 20\n" for x, z in places))
        return [hit.get("material", "") if hit["hit"] else None for hit in hits]

    def test_every_kind_of_query_names_the_run_of_triangles_that_it_met(self):
        server = self.serve(floors(2), FAR)
        server.foci(FAR, 200)
        for timeout in -1, 1000 * PATIENCE_S // 2:
            server.timeout(timeout)
            for x, name in (5, ""), (15, "stone"), (29.9999, "wood"), (30.0001, "stone"), (125, "wood"):
                with self.subTest(x=x, timeout=timeout):
                    above = FAR[0] + x, FAR[1] + 0.4, FAR[2] + 5
                    hits = [server.ray(above, (0, -3, 1), 9), server.ground(above, 9),
                            server.sweep(above, 0.2, (0, -1, 0), 9), server.overlap(above, 0.5)]
                    self.assertEqual([(hit.answer, hit.material) for hit in hits], [("hit", name)] * 4)
        server.timeout(-1)
        self.assertEqual(server.walk((FAR[0] + 25, FAR[1] + 1, FAR[2] + 5), (0, -2, 0)).material, "wood")
        miss = server.ground((FAR[0] + 50, FAR[1] + 1, FAR[2] + 5), 9)
        self.assertEqual((miss.answer, miss.material), ("miss", ""))

    def test_hulls_have_materials_and_names_are_made_valid_text(self):
        file = drft.File("rocks", (0, 0, 0, 30, 1, 10))
        file.box((0, 0, 0, 1, 1, 1))
        file.hulls([drft.box_triangles((x, 0, 0, x + 5, 1, 10))[0] for x in (0, 10, 20)])
        file.material_names("WCFM", [b"caf\xe9 \"x\"", "ice"], [(0, 0), (2, 1)])
        frame = self.serve(file).foci((0, 0, 0), 50)
        expected = ["caf\ufffd \"x\"", "caf\ufffd \"x\"", "ice"]
        self.assertEqual([shape.material for shape in frame.shapes], expected)
        self.assertEqual(self.below((2, 5), (12, 5), (22, 5)), expected)

    def test_visible_meshes_go_by_their_own_names_unless_the_region_says_otherwise(self):
        file = drft.File("yard", (0, 0, 0, 50, 1, 10))
        slabs = [file.box((x, 0, 0, x + 5, 1, 10)) for x in (0, 10, 20)]
        post = file.box((0, 0, 0, 1, 1, 1))
        file.region(1, (0, 0, 0, 50, 1, 10), [(0, slabs)], [(post, [drft.translation(x, 0, 5) for x in (30, 40)])])
        file.material_names("WCRM", ["brick", "leaves", "iron"],
                            meshes=[(slabs[1], 0, 0), (slabs[2], 1, NOT_SOLID), (post, 2, 0), (99, 0, 0)])
        file.materials([(name, (1, 1, 1), -1) for name in ("path", "wall", "bush", "post")])
        self.serve(file, collision="visible")
        self.assertEqual(self.below((2, 5), (12, 5), (22, 5), (30.5, 5.5), (40.5, 5.5)),
                         ["path", "brick", None, "iron", "iron"])

    def test_names_of_a_later_version_are_skipped(self):
        self.serve(floors(1, runs=[(0, 7)], version=2))
        self.assertEqual(self.below((15, 5)), [""])

    def test_damaged_names_fail_only_their_region_and_say_why(self):
        file = floors(3)
        file.chunks[-2] = floors(1, runs=[(0, 7)]).chunks[-2]
        self.serve(file)
        self.assertEqual(self.below((15, 5)), ["stone"])
        result = self.served.ctl("raycast", "level", stdin="215 9 5 0 -1 0 20\n", code=1)
        self.assertRegex(result.stderr, r"level.drft: WCRM at byte \d+: run 0 is out of range: it has name 7 of 2")

    def test_names_and_markers_add_no_request_before_collision_underfoot(self):
        origin, counts = self.nginx(), []
        for names in (), ("stone", "wood"):
            file = floors(6, names)
            for after in range(len(file.chunks), 0, -1):
                if file.chunks[after - 1].code == "MESH":
                    file.chunks.insert(after, drft.Chunk("FILL", bytes(1 << 20)))
            if names:
                file.markers([(f"spot {n}", (n, 0, 0), "") for n in range(20000)])
            path = file.write(self.folder / f"level{len(names)}.drft")
            before = len(origin.requests())
            self.served = self.daemon({"level": origin.url(path.name)}, name=path.stem)
            self.assertEqual(self.below((415, 5)), ["stone" if names else ""])
            self.assertLess(self.served.loads_at_rest()[1], 1 << 20)
            counts.append(len(origin.requests()) - before)
        self.assertEqual(counts[1], counts[0])


if __name__ == "__main__":
    main()

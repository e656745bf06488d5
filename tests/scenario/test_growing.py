"""Meshes that fill in as they arrive."""
import functools
import struct
import threading

from harness import Scenario, client, drft, main, wait_until
from harness.scripted import Scripted

PROGRESSIVE = 1
GROWING, OUTLINE = 2, 4
VERTICES = 60_000
BOX = (0, 0, 0, 300, 1, 1)


@functools.lru_cache(maxsize=None)
def ribbon():
    """Positions that floats hold exactly, and indices that use the vertices in order."""
    positions = [value for n in range(VERTICES) for value in (n // 2 / 128, n % 2, 0)]
    return positions, [n + k for n in range(VERTICES - 2) for k in range(3)]


def quantised(positions, indices):
    """An MSHQ with raw positions, octahedral normals, colours in a range and a constant emissive."""
    return (drft.u32(VERTICES, len(indices), 0, 1) + struct.pack("<BBH", 0, 3, 0) + drft.f32(*positions)
            + struct.pack("<BBH", 3, 3, 0) + bytes(4 * VERTICES)
            + struct.pack("<BBH", 2, 3, 0) + drft.f32(0, 0, 0, 1, 1, 1) + bytes(6 * VERTICES)
            + struct.pack("<BBH", 1, 1, 0) + drft.f32(0) + struct.pack(f"<{len(indices)}H", *indices))


class Growing(Scenario):
    def serve_half(self, file):
        """A daemon whose origin sends half of the file's bytes, and the rest after `self.origin.release()`."""
        data = file.bytes()
        self.allowed, self.is_holding = len(data) // 2, threading.Event()

        def ration(_, reply):
            if len(reply.body) > self.allowed:
                reply.wait_after = self.allowed
                self.is_holding.set()
            self.allowed = max(self.allowed - len(reply.body), 0)
        self.origin = self.enter(Scripted(data, ration))
        return self.daemon({"model": self.origin.url()}, network={"stall_timeout": "10m"})

    def model(self, code="MESH", indices=None):
        file = drft.File("ribbon", BOX)
        file.outline(*drft.box_triangles(BOX))
        if code == "MESH":
            file.mesh(ribbon()[0], indices or ribbon()[1])
        else:
            file.add(code, quantised(*ribbon()), required=True)
        return file

    def view(self, daemon, flags=PROGRESSIVE):
        view = self.client(daemon).view("model", flags=flags)
        view.move((0, 2, 0), 500)
        return view

    def grown(self, view, index_count):
        """The first frame in which so many indices are drawable."""
        def look():
            frame = view.take(client.LISTS) if view.progress().state & client.ANSWERED else None
            if frame and any(draw.flags & GROWING and draw.index_count >= index_count for draw in frame.draws):
                return frame
            return frame and frame.release()
        return wait_until(look, f"{index_count} indices")

    def assert_sound(self, draw, indices):
        self.assertLess(max(draw.indices), draw.vertex_count)
        self.assertTrue(draw.indices == indices[:draw.index_count])
        self.assertTrue(draw.positions == ribbon()[0][:3 * draw.vertex_count])

    def test_40_percent_is_drawable_at_half_the_bytes_beside_the_outline(self):
        indices = ribbon()[1]
        for code in "MESH", "MSHQ":
            with self.subTest(code):
                daemon = self.serve_half(self.model(code))
                view = self.view(daemon)
                self.grown(view, 0.4 * len(indices)).release()
                draws = {draw.flags: draw for draw in view.look(client.CONTENTS).draws}
                self.assertEqual(set(draws), {GROWING, OUTLINE})
                self.assertLess(draws[GROWING].index_count, 0.6 * len(indices))
                self.assert_sound(draws[GROWING], indices)

                self.origin.release()
                view.wait(client.COMPLETE)
                frame = view.look(client.CONTENTS)
                whole, = frame.draws
                new, = frame.grown
                self.assertEqual((new.first_index, new.first_index + new.index_count, new.first_vertex),
                                 (draws[GROWING].index_count, len(indices), draws[GROWING].vertex_count))
                self.assertEqual((whole.flags, whole.index_count, whole.mesh_id),
                                 (0, len(indices), draws[GROWING].mesh_id))
                self.assert_sound(whole, indices)
                self.assertLessEqual(daemon.world("model")["bytes_fetched"], len(self.origin.data))
                daemon.stop()

    def test_no_triangle_is_published_before_its_vertices(self):
        indices = list(ribbon()[1])
        indices[30_000] = VERTICES - 1
        view = self.view(self.serve_half(self.model(indices=indices)))
        self.grown(view, 30_000).release()
        wait_until(self.is_holding.is_set)
        growing, = (draw for draw in view.look(client.CONTENTS).draws if draw.flags & GROWING)
        self.assertEqual(growing.index_count, 30_000)
        self.assert_sound(growing, indices)

    def test_a_view_that_does_not_opt_in_sees_the_outline_and_then_the_whole(self):
        daemon = self.serve_half(self.model())
        self.grown(self.view(daemon), 3).release()
        plain = self.view(daemon, flags=0)
        plain.wait(client.PLAYABLE)
        self.assertEqual([draw.flags for draw in plain.look(client.LISTS).draws], [OUTLINE])
        self.origin.release()
        plain.wait(client.COMPLETE)
        self.assertEqual([draw.index_count for draw in plain.look(client.LISTS).draws], [len(ribbon()[1])])

    def test_a_mesh_is_drawn_before_its_picture(self):
        file = drft.File("crate", BOX)
        file.box(BOX)
        file.materials([("wood", (1, 1, 1), 0)])
        file.add("XTRA", bytes(100_000))
        file.image("wood", 256, 256, bytes(256 * 256 * 4))
        data = file.bytes()

        def hold_the_picture(request, reply):
            if any(start <= len(data) - 10_000 < end for start, end in request.ranges):
                reply.wait_after = 0
        origin = self.enter(Scripted(data, hold_the_picture))
        view = self.view(self.daemon({"model": origin.url()}, network={"stall_timeout": "10m"}))
        view.wait(client.PLAYABLE)
        frame = view.look(client.LISTS)
        self.assertEqual((len(frame.draws), frame.images), (1, []))
        origin.release()
        view.wait(client.COMPLETE)
        self.assertEqual([image.name for image in view.look(client.LISTS).images], ["wood"])


if __name__ == "__main__":
    main()

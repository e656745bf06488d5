"""Which of a file's images a frame has, when there are so many that they go in batches."""
from harness import Scenario, drft, main
from harness.client import COMPLETE, CONTENTS, FAILED, GAVE_UP_IMAGES, LISTS

COUNT = 200


def album(image_bytes=4, damaged=None, **attributes):
    """Regions 1 and 2 lie 1 km apart, and use images 0 and 1. No material names the others."""
    file = drft.File()
    for number, x in (1, 0), (2, 1000):
        box = (x, 0, 0, x + 10, 10, 10)
        file.region(number, box, [(0, [file.box(box, **attributes)])])
    file.materials([("near", (1, 1, 1), 0), ("far", (1, 1, 1), 1)])
    for index in range(COUNT):
        if index == damaged:
            file.add("TEXS", drft.u32(4, 1, 1, 4000) + bytes(8))
        else:
            file.image(str(index), image_bytes // 4, 1, bytes([index]) * image_bytes)
    return file


def indices(frame):
    return sorted(int(image.name) for image in frame.images)


class Images(Scenario):
    def test_each_comes_once_in_order_of_id_and_only_where_it_is_used(self):
        view = self.client(self.serve(album())).view("town")
        for x, absent in (0, 1), (1, 1), (1000, 0), (0, 1):
            frame = view.settle((x, 2, 0), 100, depth=CONTENTS)
            self.assertTrue(frame.state & COMPLETE)
            self.assertEqual(indices(frame), [index for index in range(COUNT) if index != absent])
            ids = [image.id % 2 ** 64 for image in frame.images]
            self.assertEqual(ids, sorted(ids))
            for image in frame.images:
                self.assertEqual(bytes(image.bytes), bytes([int(image.name)]) * 4)

    def test_a_held_frame_keeps_its_list_while_later_ones_have_others(self):
        view = self.client(self.serve(album())).view("town")
        view.settle((0, 2, 0), 100)
        held = view.take()
        checksum = held.checksum()
        for x in 1, 1000, 5000, 1001, 1002:
            view.settle((x, 2, 0), 100)
        self.assertEqual(held.checksum(), checksum)

    def test_a_mesh_with_layers_brings_them_all(self):
        view = self.client(self.serve(album(layers=[0] * 8, uvs=[0] * 16))).view("town")
        self.assertEqual(indices(view.settle((0, 2, 0), 100, depth=CONTENTS)), list(range(COUNT)))

    def test_a_damaged_one_is_all_that_its_batch_lacks(self):
        frame = self.client(self.serve(album(damaged=50))).view("town").settle((0, 2, 0), 2000, depth=CONTENTS)
        self.assertTrue(frame.state & FAILED)
        self.assertEqual(indices(frame), [index for index in range(COUNT) if index != 50])

    def test_a_view_with_room_for_a_quarter_gets_nearly_that(self):
        view = self.client(self.serve(album(60_000))).view("town", max_bytes=COUNT * 60_000 // 4)
        frame = view.settle((0, 2, 0), 100, depth=LISTS)
        self.assertTrue(frame.state & GAVE_UP_IMAGES)
        self.assertIn(len(frame.images), range(COUNT // 5, COUNT // 4 + 1))


if __name__ == "__main__":
    main()

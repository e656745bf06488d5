"""What the tests of editable worlds share. Their world is "yard"."""
import json

from . import Scenario, wait_until

FLAT = {"editable": True, "terrain": {"flat": 0}}
ROCKS = {"shape": {}, "rows": {"big": {"solid": 0.9, "tall": 1}}, "cell": 12, "seed": 4}
VALLEY = {"editable": True, "terrain": {"seed": 7}, "scatter": {"packs": {"rocks": ROCKS}}}


def spell(value):
    return ",".join(map(str, value)) if isinstance(value, (tuple, list)) else value


class Editing(Scenario):
    def open(self, world, **options):
        self.yard = self.daemon({"yard": world}, state_dir=self.folder / "state", **options)
        self.save = self.folder / "state" / "yard" / "save.sqlite"
        return self.yard

    def configure(self, world):
        config = json.loads(self.yard.config_path.read_text())
        self.yard.config_path.write_text(json.dumps({**config, "worlds": {"yard": world}}))

    def restart(self):
        self.yard.stop()
        self.yard.start()

    def words(self, command, operands, options):
        flags = [f"--{name.replace('_', '-')}={spell(value)}" for name, value in options.items()]
        return [*command.split(), "yard", *operands, *flags]

    def do(self, command, *operands, **options):
        """Runs a command on the world, and gives its one line of JSON."""
        return self.yard.ask(*self.words(command, operands, options))

    def each(self, command, stdin="", **options):
        return self.yard.ask_list(*self.words(command, (), options), stdin=stdin)

    def refusal(self, command, *operands, code=1, stdin="", **options):
        return self.yard.ctl(*self.words(command, operands, options), code=code, stdin=stdin).stderr

    def batch(self, *edits):
        return self.yard.ask("batch", "yard", stdin="".join(json.dumps(edit) + "\n" for edit in edits))

    def add(self, at, kind="crate", **options):
        return self.do("object add", kind=kind, at=at, **options)["id"]

    def ids(self):
        return [item["id"] for item in self.each("object list")]

    def heights(self, *places):
        return [line["height"] for line in self.each("height", "".join(f"{x} {z}\n" for x, z in places))]

    def below(self, x, z, y=500):
        return self.each("raycast", f"{x} {y} {z} 0 -1 0 2000\n")[0]

    def shown(self, view, receipt, depth=0):
        """The view's frame, once it has that batch and all its detail."""
        def ready():
            frame = view.look(depth)
            return frame if frame.revision >= receipt["revision"] and not view.progress().pending else None
        wait_until(ready, "the edit to be shown")
        return view.look(depth)

"""Daemons that replicate one world, "yard", for tests and benchmarks."""
import json

from .daemon import Daemon
from .programs import wait_until

FLAT = {"editable": True, "terrain": {"flat": 0}}


class Replica(Daemon):
    """`nats` is a URL, a list of them, or None for a world that is not replicated. `replicate` adds to that key."""

    def __init__(self, folder, name, nats, world=FLAT, others=(), **replicate):
        self.state = folder / f"{name}state"
        super().__init__(folder, {}, name=name, state_dir=self.state, cache={"disk": 0, "memory": "256MiB"})
        self.configure(nats, world, others, **replicate)

    def configure(self, nats, world=FLAT, others=(), **replicate):
        world = {**world, "replicate": {"nats": nats, "stream": "yard", **replicate}} if nats else world
        config = {**json.loads(self.config_path.read_text()), "worlds": {"yard": world, **dict(others)}}
        self.config_path.write_text(json.dumps(config, default=str))

    def reload(self, *arguments, **options):
        self.configure(*arguments, **options)
        self.ctl("reload")

    def replication(self, condition=None, **values):
        """Its status, once that has those values and meets the condition."""
        def found():
            status = self.last = self.status()["worlds"]["yard"]["replication"]
            return status if values.items() <= status.items() and (not condition or condition(status)) else None
        try:
            return wait_until(found, f"replication to have {values or condition}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {getattr(self, 'last', '')}\n{self.log()[-3000:]}") from None

    def add(self, x=0, *options, kind="crate"):
        return self.ask("object", "add", "yard", "--kind", kind, "--at", f"{x},0,0", *options)

    def objects(self):
        return self.ask_list("object", "list", "yard")

    def info(self):
        return self.ask("save", "info", "yard")


def agreed(daemons, revision=0):
    """What `save info` prints, once it is the same on all and has come to that revision."""
    def same():
        first, *others = [daemon.info() for daemon in daemons]
        return first if first["revision"] >= revision and all(other == first for other in others) else None
    try:
        return wait_until(same, "the daemons to agree")
    except AssertionError as error:
        raise AssertionError("\n".join([str(error), *(f"{daemon.info()}\n{daemon.replication()}\n{daemon.log()[-2000:]}"
                                                      for daemon in daemons)])) from None

"""One collision view with 500 foci of 100 m, which move at 10 m/s and are updated at 60 Hz."""
from measuring import box_of, centre_of, report, serving, timed_run, warmed_up

with serving(memory="1GiB") as daemon:
    box = box_of(daemon)
    with warmed_up(daemon, "crowd", box[0], box[2], box[3], box[5], centre_of(daemon)[1]) as crowd:
        figures, seconds, cpu_seconds = timed_run(daemon, crowd)
checks = figures["foci"] * figures["ticks"]
report("foci with all their collision, over all ticks", f"{figures['served']} of {checks}", "all",
       figures["served"] == checks)
report("the daemon's load", f"{cpu_seconds / seconds:.1%} of a core", "under 25%", cpu_seconds < seconds / 4)

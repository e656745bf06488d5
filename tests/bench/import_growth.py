"""Whether the time and the memory of an import grow in step with the model."""
import os
import subprocess

from harness import BUILD, Folder
from harness.models import Gltf, hills, png, ring, smooth_normals
from measuring import report


def town(blocks):
    """Each block has ground and a picture of its own, and copies of one mesh."""
    gltf = Gltf()
    repeated = gltf.mesh("ring", ring(12), NORMAL=smooth_normals(ring(12)))
    for n in range(blocks):
        x, z, ground = n % 10 * 100, n // 10 * 100, hills(48, 100, height=2 + n / 64)
        material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture(png(64, 64 + n))})
        mesh = gltf.mesh("ground", ground, material, NORMAL=[(0, 1, 0)] * len(ground[0]),
                         TEXCOORD_0=[(u / 10, v / 10) for u, _, v in ground[0]])
        gltf.place(mesh, translation=[x, 0, z])
        for k in range(50):
            gltf.place(repeated, translation=[x + 2 * k, 5, z + 50])
    return gltf


def cost(model):
    """Seconds of CPU, and peak MiB."""
    child = subprocess.Popen([BUILD / "worldcache-bake", "import", model, "-o", model.with_suffix(".drft"), "--quiet"])
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


with Folder() as folder:
    small, large = (cost(town(blocks).write(folder / "town.glb")) for blocks in (16, 160))
for what, unit, first, second in zip(("CPU time", "peak memory"), ("s", "MiB"), small, large):
    report(f"import of 10 times the model: {what}", f"{second / first:.1f} times ({first:.2f} to {second:.2f} {unit})",
           "13 times", second <= 13 * first)

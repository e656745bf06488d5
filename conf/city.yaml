# A city for a renderer. Copy this file to a folder of your own, and there:
#
#     worldcache-bake city -o city.drft
#     worldcached --config city.yaml &
#     worldcache-view city

cache:
  memory: 1GiB

worlds:
  city:
    url: city.drft    # or https://example.org/city.drft
    spawn_points:
      # Where a game starts: whole before the first client connects.
      - {name: plaza, at: [0, 2, 0], radius: 150, priority: 1}
      # Where it may teleport to: enough to stand on and to see, at once.
      - {name: north-gate, at: [0, 2, -900], radius: 300, need: coarse}
      # Fetched ahead, but taking no memory.
      - {name: south-gate, at: [0, 2, 900], radius: 150, hold: disk}

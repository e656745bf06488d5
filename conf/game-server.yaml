# A headless game server: collision only, and able to start while the origin is down.
# Try it on the city that "worldcache-bake city -o city.drft" writes beside this file.

workers: 1    # the other cores are the game's

cache:
  memory: 512MiB
  reserve: 384MiB    # collision is all that this daemon builds
  idle: never

worlds:
  arena:
    url: city.drft    # or https://example.org/city.drft
    keep: all         # never evicted from the disk cache; "worldcachectl prefetch arena" fills it
    update: manual    # the map changes between matches, with "worldcachectl refresh"
    spawn_points:
      - {name: red, at: [-400, 2, 0], radius: 300, need: collision}
      - {name: blue, at: [400, 2, 0], radius: 300, need: collision}

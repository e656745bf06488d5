# A continent from a seed, with no file at all. docs/land.md describes the keys.
#
#     worldcached --config land.yaml &
#     worldcache-view land
#     worldcachectl map land -o map.png

worlds:
  land:
    terrain:
      seed: 7
      generator: 1    # pins the version, so that an upgrade never moves the ground
    scatter:
      packs:
        # Boulders on the slopes, beside what grows there by itself.
        boulders:
          shape: {detail: 2, lumpy: [0.8, 0.4], squash: 0.6}
          colour: "#7d7a72"
          rows: {big: {weight: 1, solid: 0.9, tall: 0.6}, small: {weight: 3}}
          cell: 14
          reach: 300
          seed: 4
          density: 0.15
          rules: [{q: slope, lo: 0.1, hi: 0.3}]
          size: [0.6, 1.4]
    spawn_points:
      - {name: start, at: [0, 2, 0], radius: 150}

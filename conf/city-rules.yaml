# Rules for `worldcache-bake city --rules FILE -o city.drft`. Every key is optional, and these are the defaults.
# Lengths are in metres, and shares run from 0 to 1. For [least, most], one number does as both.

side: 22              # blocks of 100 m along each side, 1 to 128
seed: 1

lots: [3, 4]          # along each side of a block, 2 to 6; the inner ones make a courtyard
storeys: [3, 8]       # 2 to 40
storey_height: 3.4    # 2.8 to 6
bay_width: 3.2        # from one window to the next, 2 to 8

arcades: 0.25         # the share of buildings with an arcade on the street
domes: 0.08           # the share of corner buildings with a dome
squares: 0.08         # the share of blocks left open; unless it is 0, the block north-west of the origin is one
lit_windows: 0.12

downtown:             # towers, which are tallest in the middle
  at: [100, -350]     # x and z
  radius: 380         # 0 for no towers
  storeys: [12, 56]   # 6 to 150

# Walls, as sRGB. Dark paints go on brick, and pale ones on plaster or stone.
paints: ["#e8d9bc", "#ddbf94", "#d9a566", "#c9805c", "#a85a44", "#8e4b3c", "#e6e0d4", "#d8ae9c", "#a9b5ae", "#bfb29c"]

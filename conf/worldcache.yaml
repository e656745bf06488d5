## worldcached's config. Each setting that starts with one # shows its default, or an example where it says so.
## Relative paths start at this file's folder. "man worldcache.yaml" describes the keys.
## Check it with: worldcached --config FILE --check-config

## Who may connect. Under systemd the socket unit decides this instead.
## For example; the default is worldcache/socket in $XDG_RUNTIME_DIR, or else in /run.
#socket: /run/worldcache/socket
#socket_mode: "0600"

## Threads that expand and generate. For example; the default is one a core, up to 8.
#workers: 4

## error, warning, info or debug.
#log_level: info

#cache:
#  memory: 1GiB        # the shared memory that all clients read
#  reserve: 256MiB     # the part of it that is kept for collision and coarse levels: a quarter
#  inputs: 64MiB       # fetched chunks and decoded pieces, beside that
#  disk: 4GiB          # 0 turns the disk cache off
#  idle: 60s           # after this long with nothing to do, unused memory goes back to the system

#network:
#  bandwidth: unlimited    # or, say, 12 Mbit/s
#  connections: 16         # to one host
#  stall_timeout: 15s

## What clients can open, by name. For example:
worlds:
#  city:
#    url: https://example.org/city.drft    # or a path
#    spawn_points:                         # loaded at start, and kept warm
#      - {name: plaza, at: [0, 2, 0], radius: 150}

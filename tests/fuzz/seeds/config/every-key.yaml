socket: ./socket
socket_mode: "0660"
socket_group: 0
workers: 2
state_dir: ~/state
log_level: debug
cache: {memory: 1.5GB, reserve: 64M, inputs: 16 MiB, disk: 4GiB, dir: ./cache, idle: 1h30m}
network: {bandwidth: 12 Mbit/s, connections: 4, stall_timeout: 5s, proxy: none, ca_file: ca.pem}
worlds:
  city:
    url: https://example.org/a city.drft
    headers: {Authorization: Bearer x}
    update: manual
    check_interval: never
    keep: all
    collision: visible
    spawn_points:
      - {name: plaza, at: [0, 2, -1e3], radius: 150, need: coarse, delivery: placements, priority: -3, hold: disk}
  valley:
    files:
      - file:///a%20b.drft
      - {url: village.drft, at: [4000, 0, -2500], proxy: "socks5h://localhost:1080"}

#!/bin/sh
# demo.sh BUILD_FOLDER: bakes and packs a city, serves it with nginx on loopback, walks through it, and shows it.
# All that it leaves behind is BUILD_FOLDER/demo.png, where there is no display.
set -eu

build=$(cd "$1" && pwd)
PATH=$build:$PATH:/usr/sbin:/usr/local/sbin
# Not $TMPDIR, which may be too long for a socket's path.
work=$(mktemp -d /tmp/worldcache-demo.XXXXXX)
export WORLDCACHE_SOCKET="$work/socket"
nginx_pid='' daemon_pid=''

clean_up() {
    trap '' HUP INT TERM
    # Without a master process nginx can sleep through a polite signal.
    [ -z "$nginx_pid" ] || kill -KILL "$nginx_pid" 2>/dev/null || true
    [ -z "$daemon_pid" ] || kill "$daemon_pid" 2>/dev/null || true
    wait 2>/dev/null
    rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' HUP INT TERM

heading() { printf '\n== %s\n' "$*"; }

# appears PATH PID: waits for a file, for as long as the process that should make it runs.
appears() {
    until [ -e "$1" ]; do
        kill -0 "$2" 2>/dev/null || return 1
        sleep 0.05
    done
}

serve_on() {
    cat >"$work/nginx.conf" <<TEXT
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server { listen 127.0.0.1:$1; root www; }
}
TEXT
    nginx -p "$work" -c "$work/nginx.conf" 2>"$work/nginx.log" &
    nginx_pid=$!
    appears "$work/nginx.pid" $nginx_pid || { nginx_pid='' && return 1; }
}

serve() {
    for port in $(shuf -i 20000-32000 -n 5); do
        serve_on "$port" && return
    done
    cat "$work/nginx.log" >&2
    return 1
}

start_daemon() {
    cat >"$work/worldcache.yaml" <<TEXT
socket: ./socket
state_dir: ./state
log_level: warning
cache: {dir: ./cache}
network: {proxy: none}
worlds:
  demo:
    url: http://127.0.0.1:$port/city.drftz
    terrain:
      seed: 7
      level: [{rect: [-1120, -1120, 1120, 1120], height: -0.3, blend: 600}]
    spawn_points:
      - {name: plaza, at: [0, 2, 0], radius: 150, format: gpu}
TEXT
    worldcached --config "$work/worldcache.yaml" &
    daemon_pid=$!
    appears "$WORLDCACHE_SOCKET" $daemon_pid
}

# A build without the importer says so, and goes on.
visit_town() {
    worldcache-bake town --side 3 -o "$work/town.glb" || return 0
    worldcache-bake import "$work/town.glb" -o "$work/www/town.drftz" --quiet
    echo "The model has $(($(wc -c <"$work/town.glb") / 1000)) kB."
    echo "  town: {url: 'http://127.0.0.1:$port/town.drftz'}" >>"$work/worldcache.yaml"
    worldcachectl reload
    worldcachectl wait town --at 50,4,50 --radius 2000 --need settled --format gpu --timeout 120
    bytes=$(worldcachectl metrics | sed -n 's/^worldcache_world_fetched_bytes_total.*world="town".* //p')
    echo "All that a 1080 px screen can show from its middle came in $((bytes / 1000)) kB."
}

show() {
    set -- demo --at -140,66,62 --look 15,62,-220 --sun 132,27
    if [ ! -x "$build/worldcache-view" ]; then
        echo "worldcache-view was not built: it needs SDL2, libepoxy and EGL."
        return
    fi
    if [ -n "${DISPLAY-}${WAYLAND_DISPLAY-}" ]; then
        echo "Close the window to end the demo."
        worldcache-view "$@" && return
        echo "No window would open; drawing a picture instead."
    fi
    worldcache-view "$@" --size 1280x640 --tolerance 0.8 --antialias 3 --screenshot "$build/demo.png"
    echo "The picture is in $build/demo.png"
}

heading "Baking and packing a city"
mkdir "$work/www"
worldcache-bake city -o "$work/www/city.drftz"

heading "Starting nginx and worldcached"
serve
echo "Serving http://127.0.0.1:$port/city.drftz"
start_daemon
worldcachectl wait demo --spawn plaza --timeout 120

heading "Walking 200 m at 30 m/s"
worldcachectl walk demo --from 0,2,0 --to 200,2,0 --speed 30 --reach 600 --timeout 120
echo
worldcachectl status

heading "Importing and streaming a textured town"
visit_town

heading "Drawing the city"
show

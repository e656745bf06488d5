#!/bin/bash
# gather.sh FOLDER VERSION: puts beside a bundle's programs all that they need but the C library, with its licences.
set -euo pipefail
export LC_ALL=C
cd "$1"
version=$2
certificates=/etc/ssl/certs/ca-certificates.crt

for tool in dpkg-query patchelf objdump; do
    command -v $tool >/dev/null || { echo "make bundle needs $tool. Build it on Debian or Ubuntu." >&2 && exit 1; }
done

# Debian knows a library by one of two paths, since /lib became a link to /usr/lib.
package_of() {
    local path
    path=$(realpath "$1")
    { dpkg-query --search "$path" "${path#/usr}" 2>/dev/null || true; } | sed -n '1s/: .*//p' | grep . ||
        { echo "$1 is not from a package, so its licence is not known." >&2 && return 1; }
}

credit() {
    install -m 644 "/usr/share/doc/${1%:*}/copyright" "licenses/${1%:*}.txt"
    # shellcheck disable=SC2016 # these are dpkg's fields
    dpkg-query --show --showformat '${Package}, from the source package ${source:Package} ${source:Version}\n' "$1"
}

# They get a folder to themselves, so that a game which looks in lib/ does not load our OpenSSL in place of its own.
mkdir -p lib/worldcached licenses share
packages=(ca-certificates)
while read -r name path; do
    package=$(package_of "$path")
    if [ "${package%:*}" != libc6 ]; then
        install -m 644 "$path" "lib/worldcached/$name"
        packages+=("$package")
    fi
done < <(ldd bin/* | awk '$2 == "=>" { print $1, $3 }' | sort -u)
install -m 644 $certificates share/

# An RPATH, unlike a RUNPATH, also holds for the libraries' own needs, and wins over a launcher's LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # the loader expands it
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/worldcached' bin/*

cp -RL /usr/share/common-licenses licenses/
glibc=$(objdump --private-headers bin/* lib/*.so lib/worldcached/* | grep -o 'GLIBC_[0-9][0-9.]*' | sort -uV | tail -n 1)
{
    echo "worldcache $version for $(uname -m). It needs glibc ${glibc#GLIBC_} or later, and runs from any path."
    echo
    echo "lib/worldcached and share hold unchanged files from these packages of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release)."
    echo "Their licences are in licenses, and the texts that those refer to are in licenses/common-licenses."
    echo
    for package in $(printf '%s\n' "${packages[@]}" | sort -u); do credit "$package"; done
} >README.txt
head -n 1 README.txt

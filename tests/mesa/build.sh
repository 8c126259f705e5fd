#!/bin/sh
# Does for the stand-in what meson and ninja do for Mesa.
# usage: build.sh configure FOLDER [COMPILER AND FLAGS]   or   build.sh make FOLDER
set -eu
source=$(cd "$(dirname "$0")" && pwd -P)
nir=src/compiler/nir
mkdir -p "$2/meson-info" "$2/$nir"
cd "$2"

if [ "$1" = configure ]; then
    command="${3:-cc} '-I$source/$nir' -Werror -MD -MF nir.d -o nir.o -c '$source/$nir/nir.c'"
    echo "{\"directories\": {\"source\": \"$source\"}}" >meson-info/meson-info.json
    echo "[{\"file\": \"$source/$nir/nir.c\", \"command\": \"$command\"}]" >compile_commands.json
    echo " LINK_ARGS = src/toy/libtoy.a $nir/libnir.a -lm" >build.ninja
else
    cc -c "$source/$nir/nir.c" -o nir.o
    ar crs "$nir/libnir.a" nir.o
fi

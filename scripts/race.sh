#!/bin/sh
# Races the built viewer against CesiumJS and MapLibre, with the harness and the data in ../shared.
set -eu

shared=../shared
if [ ! -d "$shared/peers" ]; then
  echo "The race needs $shared/peers and $shared/data." >&2
  exit 1
fi
work=$(mktemp -d)
server=''
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT

cp -R "$shared/peers" "$work/race"
chmod -R u+w "$work/race"
npm install --prefix "$work/race" --no-audit --no-fund
bin/terrella import "$shared/data/earth_etopo5.tif" "$shared"/data/*.hgt --store "$work/earth" --planet earth
bin/terrella serve "$work/earth" --addr 127.0.0.1:0 >"$work/address" &
server=$!
until [ -s "$work/address" ]; do
  kill -0 "$server"
  sleep 1
done
node "$work/race/race.mjs" --data "$shared/data" --terrella "$(sed 's/^Open //' "$work/address")" --draw --out .cache/race

#!/bin/sh
# Runs every test that this machine can, and ends by naming what it could not.
set -eu

PATH="$PATH:/usr/sbin" # where Debian puts nginx and nats-server
export RAPID_SEED="${RAPID_SEED:-1}" # 0 draws new cases for the property tests

have() { command -v "$1" >/dev/null 2>&1; }

have_browser() {
  for name in "${CHROMIUM:-chromium}" chromium-browser google-chrome google-chrome-stable \
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome' '/Applications/Chromium.app/Contents/MacOS/Chromium'; do
    if have "$name"; then return 0; fi
  done
  return 1
}

if ! have_browser && have apt-get; then
  as_root=''
  [ "$(id -u)" = 0 ] || as_root='sudo -n'
  { $as_root apt-get update -qq && $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; } || true
fi

skipped=''
skip() { skipped="$skipped
*** SKIPPED: $1"; }
have_browser || skip 'all browser tests. Install Chromium or Chrome, or set CHROMIUM to its path.'
have gdal_translate || skip 'the tests of formats read through GDAL. Install gdal-bin.'
have node || skip 'the tests that run as WebAssembly. Install Node.js.'
have npm && make -s node_modules || skip 'the tests of the library, which install it and bundle it. Install npm.'
have nginx || skip 'the tests of static sites and of replicas behind a proxy. Install nginx.'
have weed || skip 'the tests of stores in a bucket. Install SeaweedFS, and put weed on PATH.'
have nats-server || skip 'the tests of replicas that share a world. Install nats-server.'
have curl || skip 'the examples that use curl. Install curl.'
have glslangValidator || skip 'the validation of the shaders. Install glslang-tools.'
have firefox-esr || skip 'the tests in Firefox. Install firefox-esr.'
have WebKitWebDriver || skip 'the tests in WebKit. Install webkit2gtk-driver.'
have Xvfb || skip 'the tests in Firefox and WebKit. Install xvfb, and Mesa to draw in it.'
[ -d ../shared ] || skip 'the tests on real elevation data. They need the folder ../shared.'

# The linter runs vet, and running it here too would analyse every dependency again.
run() { go test -vet=off "$@" || status=1; }

# The store's tests wait long for the disk, so they start while there is other work.
packages=$(go list ./terrain/store ./... | grep -v '/e2e$')

status=0 detector=''
# shellcheck disable=SC2046,SC2086 # the lists are meant to split
if [ "$(CGO_ENABLED='' go env CGO_ENABLED)" = 1 ]; then
  CGO_ENABLED=1 go test -vet=off -race -p 3 $(echo "$packages" | grep -E "$WAITING") &
  detector=$!
  run -p 3 $(echo "$packages" | grep -Ev "$WAITING")
else
  run $packages
  skip 'the race detector. It needs a C compiler.'
fi

# The code that browsers get. With -trimpath, it shares what other tests have compiled for them.
if have node; then
  go build -o .cache/runwasm ./internal/build/runwasm
  GOOS=js GOARCH=wasm go test -vet=off -short -trimpath -exec "'$PWD/.cache/runwasm'" ./lod/... ./terrain ./terrain/healpix || status=1
fi
[ -z "$detector" ] || wait "$detector" || status=1

# A browser that draws in software takes all cores, so the others only fill its pauses.
run -parallel 3 -timeout 40m ./e2e

if [ -n "$skipped" ]; then
  echo "$skipped" >&2
  [ -z "${TERRELLA_SKIP_NOTHING:-}" ] || status=1
fi
exit $status

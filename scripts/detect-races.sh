#!/bin/sh
# Repeats under the race detector the tests of code that starts goroutines or shares data between them.
# With -short, a long test that uses one goroutine skips itself.
set -eu

export CGO_ENABLED=1 RAPID_SEED="${RAPID_SEED:-1}"

concurrent=$(go list -f '{{.ImportPath}} {{join .Imports " "}}' ./internal/... ./server/... ./terrain/... |
  grep -E ' (sync|golang.org/x/sync)' | cut -d ' ' -f 1 | grep -Ev "$WAITING|/internal/(build|testkit)/")

# shellcheck disable=SC2086 # the list is meant to split
go test -vet=off -race -short -p 3 $concurrent
go test -vet=off -race -short -run 'Serve|Preview|Height' ./cmd/terrella # the other commands start no goroutine themselves

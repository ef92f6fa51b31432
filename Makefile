# Works with GNU make 3.81. BROTLI=5 builds the viewer much sooner, and about a fifth larger.
BROTLI ?= 11
ADDR ?= 127.0.0.1:8080
# make install writes to Go's own directory for programs, or to PREFIX/bin.
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin,$(or $(shell go env GOBIN),$(shell go env GOPATH)/bin))
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
TRIMPATH ?= true
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LINTER_VERSION := v2.15.0
LINTER ?= .cache/golangci-lint-$(LINTER_VERSION)/golangci-lint
# The baseline is in this version's format.
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF ?= .cache/apidiff-$(APIDIFF_VERSION)/apidiff

# Nothing needs cgo, and with one setting all targets share Go's build cache.
export CGO_ENABLED := 0

.PHONY: build viewer install dist package run test detect-races lint api bench race clean

build: viewer
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/terrella

install: build
	mkdir -p "$(DESTDIR)$(BINDIR)"
	install -m 755 bin/terrella$(shell go env GOEXE) "$(DESTDIR)$(BINDIR)"
	@case ":$$PATH:" in *":$(BINDIR):"*) ;; *) echo "Add $(BINDIR) to PATH to run terrella by name." ;; esac

dist: viewer
	go run ./internal/build/dist -trimpath=$(TRIMPATH) -out "$(DIST)" -version '$(VERSION)' $(PLATFORMS)

package: viewer
	go run ./internal/build/npmpackage -out "$(DIST)" -version '$(VERSION)'

viewer:
	go run ./internal/build/buildviewer -brotli $(BROTLI)

# On this computer a smaller download gains nothing.
run: BROTLI = 5
run: build
	bin/terrella serve --addr $(ADDR)

# The tests of these mostly wait. They run beside the others, and only under the race detector, which hardly slows them.
export WAITING := /(server|server/world|server/internal/.*|bucket|preview|fetch)$$

test detect-races: BROTLI = 2
# With fewer collections, compiling takes a quarter less time.
test detect-races: export GOGC = 400
test: viewer
	sh scripts/test.sh

detect-races: viewer
	sh scripts/detect-races.sh

# The packages outside wasm/ that have files for the browser alone. Part of their other code is unused there.
JS_PACKAGES = $(sort $(dir $(shell find ./internal ./lod ./server ./terrain -name '*_js.go'; grep -rl --include='*.go' '^//go:build js' ./internal ./lod ./server ./terrain)))

# With -trimpath, the linter and the viewer's build compile the same packages once.
lint: $(LINTER) node_modules
	$(LINTER) run ./...
	GOOS=js GOARCH=wasm GOFLAGS=-trimpath $(LINTER) run ./wasm/...
	$(if $(JS_PACKAGES),GOOS=js GOARCH=wasm GOFLAGS=-trimpath $(LINTER) run --tests=false --disable unused $(JS_PACKAGES))
	npx eslint .
	npx tsc -p web/tsconfig.page.json
	npx tsc -p web/tsconfig.workers.json

api: $(APIDIFF)
	sh scripts/api.sh $(APIDIFF)

bench: viewer
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 60m ./...

race: build
	sh scripts/race.sh

clean:
	rm -rf bin dist .cache node_modules web/dist/*

$(LINTER):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

$(APIDIFF):
	GOBIN="$(CURDIR)/$(dir $@)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

# Works with GNU make 3.81. BROTLI=5 builds the viewer much sooner, and about a fifth larger.
BROTLI ?= 11
ADDR ?= 127.0.0.1:8080
LINTER_VERSION := v2.15.0
LINTER ?= .cache/golangci-lint-$(LINTER_VERSION)/golangci-lint

.PHONY: build viewer run test lint bench race clean

build: viewer
	go build -o bin/terrella ./cmd/terrella

viewer:
	go run ./internal/buildviewer -brotli $(BROTLI)

# On this computer a smaller download gains nothing.
run: BROTLI = 5
run: build
	bin/terrella serve --addr $(ADDR)

test: BROTLI = 5
test: viewer
	sh scripts/test.sh

lint: $(LINTER) node_modules
	$(LINTER) run ./...
	GOOS=js GOARCH=wasm $(LINTER) run ./wasm/...
	npx eslint .
	npx tsc -p web/tsconfig.page.json
	npx tsc -p web/tsconfig.workers.json

bench: viewer
	go test -p 1 -run '^$$' -bench . -benchtime 1x -timeout 60m ./...

race: build
	sh scripts/race.sh

clean:
	rm -rf bin .cache node_modules web/dist/*

$(LINTER):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

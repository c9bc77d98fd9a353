# Where the servers and tools that we did not write are installed. Point several
# clones at one folder to install them once.
MCPLOUPE_PEERS ?= $(CURDIR)/.tools/peers
export MCPLOUPE_PEERS

.PHONY: build test race lint peers interop conformance bench

build:
	go build -trimpath -o bin/ .

test:
	go test ./...

race:
	go test -race ./...

lint:
	golangci-lint run

peers:
	internal/e2e/peers/install.sh

interop: peers
	go test -tags interop -run '^TestInterop' -count 1 ./...

conformance: peers
	go test -tags interop -run '^TestConformance$$' -count 1 -v ./internal/conformance

# make bench ROWS='launch idle' measures only those rows.
bench: build
	internal/e2e/peers/install.sh inspector
	go run ./internal/bench -binary bin/mcploupe $(ROWS)

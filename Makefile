# Where the servers and tools that we did not write are installed. Point several
# clones at one folder to install them once.
MCPLOUPE_PEERS ?= $(CURDIR)/.tools/peers
export MCPLOUPE_PEERS

# Every property test starts from this seed, so a run can be repeated. 0 picks random ones.
RAPID_SEED ?= 1
export RAPID_SEED

.PHONY: build test race lint peers interop conformance bench dist install-check fuzz stress screenshots docs

# Without cgo, as the archives are: it starts sooner.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ .

test:
	go test -timeout 20m ./...

# The binary under test is built with the race detector too.
race:
	go test -race -timeout 30m ./...

lint:
	golangci-lint run

peers:
	internal/e2e/peers/install.sh

interop: peers
	internal/e2e/peers/install.sh python
	go test -tags interop -run '^TestInterop' -count 1 -timeout 20m ./...

conformance: peers
	go test -tags interop -run '^TestConformance$$' -count 1 -v ./internal/conformance

# make bench ROWS='launch idle' measures only those rows.
bench: build
	internal/e2e/peers/install.sh inspector
	go run ./internal/bench -binary bin/mcploupe $(ROWS)

# make dist PLATFORMS='linux/amd64 darwin/arm64' builds only those.
dist:
	rm -rf dist
	go run -trimpath ./internal/dist $(PLATFORMS)

# Installs the last commit both ways, for this platform, and uses it outside the checkout.
install-check:
	go test -tags install -count 1 ./internal/dist

stress:
	go test -tags stress -run '^TestStress' -count 1 -timeout 20m -v ./internal/e2e

# make fuzz FUZZTIME=10m FUZZ=Fold runs longer, on only the targets that match.
FUZZTIME ?= 1m
fuzz:
	grep -rEo --include '*_test.go' '^func Fuzz\w*$(FUZZ)\w*' . | sed 's/:func / /' | while read -r file name; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s || exit; \
	done

# Rewrites the reference tables in docs from the code.
docs:
	go run ./internal/manual

screenshots: build
	go run ./internal/screenshot

# Tests never reach AWS.
export AWS_EC2_METADATA_DISABLED := true

.PHONY: run build brokers test test-containers test-kubernetes lint bench bench-engine bench-peers

# Compares every backend. More flags: make run ARGS='--trials 5'
run: build
	@bin/mqbench doctor --engine 2>/dev/null || scripts/install-brokers || \
		echo 'Going on with the brokers that are here.' >&2
	bin/mqbench run $(ARGS)

build:
	CGO_ENABLED=0 go build -o bin/mqbench ./cmd/mqbench

brokers:
	scripts/install-brokers

# Most tests wait on a broker, so more run at once than there are cores.
test: brokers
	scripts/install-brokers artemis
	go test -p 3 -parallel 6 -timeout 20m ./...

# The same brokers in stand-in images, on a private engine. It needs root.
test-containers: brokers
	scripts/install-brokers artemis
	scripts/with-engine env MQBENCH_TEST_LAUNCHER=container go test -count 1 -p 3 -parallel 4 -timeout 20m \
		./testcontainers/... ./backends/... ./internal/runner/...

# Sharded Jobs on a private one-node Kubernetes. It needs root, and is not part of CI.
test-kubernetes:
	scripts/with-kubernetes go test -count 1 -timeout 20m -run '^TestCluster' ./cmd/mqbench

lint:
	go vet ./...
	golangci-lint run

# Run these on an idle machine, and one at a time.
.NOTPARALLEL:
bench: bench-engine bench-peers

# The harness alone, on a broker that does nothing.
bench-engine:
	go test -run '^$$' -bench . -benchtime 1x -cpu 1,2 ./internal/engine

# mqbench beside the vendors' load tools. One of them: make bench-peers ARGS='-backends kafka'
bench-peers: build brokers
	scripts/install-peers
	go run ./scripts/peers $(ARGS)

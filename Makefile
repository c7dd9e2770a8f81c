# Programs are installed outside the checkout, under the user's cache directory.
BIN := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/workloadkit/bin
# Starts a command with a control plane at hand. KUBERNETES=1.29 and the like chooses its release.
CLUSTER = assets=$$(hack/control-plane.sh $(KUBERNETES)) && export KUBEBUILDER_ASSETS="$$assets" WORKLOADKIT_REQUIRE_CLUSTER=1 &&
# The peers' module requires the newest supported controller-runtime, so in one workspace with it the library gets that too.
NEWEST = GOWORK="$(CURDIR)/hack/newest.work"
PUBLIC = ensure ensure/ensuretest ensure/wiring podtemplate checksum readiness
TEST = go test -count 1 -timeout 60m

.PHONY: demo test test-newest test-kubernetes test-single-stack test-long test-helm test-node headline bench bench-growth scale lint generate api-check api-baseline

demo:
	@export ETCD=conda && $(CLUSTER) go run ./examples/demo $(ARGS)

test:
	@$(CLUSTER) $(TEST) -race ./...

test-newest:
	@$(CLUSTER) $(NEWEST) $(TEST) ./... ./internal/test/peers/...

test-kubernetes:
	@set -e; for release in 1.29 1.30 1.31 1.32 1.33 1.34 1.37; do \
		echo "Kubernetes $$release"; \
		assets=$$(hack/control-plane.sh $$release); \
		KUBEBUILDER_ASSETS="$$assets" WORKLOADKIT_REQUIRE_CLUSTER=1 $(TEST) ./...; \
	done

test-single-stack:
	@$(CLUSTER) WORKLOADKIT_SINGLE_STACK=1 $(TEST) ./...

test-long:
	@$(CLUSTER) $(TEST) ./ensure -run 'TestAnyHistoryConverges|TestNothingIsLost' -timeout 0 -parallel 6 -transitions 10000 $(ARGS)

test-helm:
	@$(CLUSTER) $(TEST) -tags helm ./ensure -run TestMigrationOutOfAHelmRelease

test-node:
	@hack/test-node.sh $(ARGS)

headline:
	@$(CLUSTER) go run -C internal/test/peers ./headline $(ARGS)

bench:
	@$(CLUSTER) go run -C internal/test/peers ./bench $(ARGS)
	@go test ./ensure -run '^$$' -bench MemoryPerObject | grep B/object

bench-growth:
	@go test ./ensure ./podtemplate ./checksum -p 1 -run '^$$' -bench Growth -benchtime 200ms

scale:
	@$(CLUSTER) $(TEST) -tags scale -v ./ensure/wiring -run TestLifeOfADatabase
	@$(CLUSTER) $(TEST) -tags scale -v ./examples/operator -run TestUnrelatedSecrets $(ARGS)
	@$(CLUSTER) $(TEST) -tags scale -v ./examples/operator -run TestScale $(ARGS)
	@$(CLUSTER) $(TEST) -tags scale -v ./examples/operator -run TestStuckWorkloads $(ARGS)

# Its cache keeps file paths, so one shared with another checkout would defeat the exclusions by path.
lint: export GOLANGCI_LINT_CACHE = $(dir $(BIN))lint-$(firstword $(shell pwd | cksum))
lint: $(BIN)/golangci-lint
	"$(BIN)/golangci-lint" run --build-tags scale,node,helm ./...
	cd internal/test/peers && "$(BIN)/golangci-lint" run ./...

generate: $(BIN)/controller-gen
	PATH="$(BIN):$$PATH" go generate ./...

# apidiff exits with 0 whatever it finds.
api-check: $(BIN)/apidiff
	@set -e; for package in $(PUBLIC); do \
		changes=$$("$(BIN)/apidiff" -incompatible hack/api/$$(basename $$package).export ./$$package); \
		[ -z "$$changes" ] || { printf 'Incompatible changes in %s:\n%s\n' $$package "$$changes"; exit 1; }; \
	done; echo "The API is compatible with the baseline."

api-baseline: $(BIN)/apidiff
	@set -e; for package in $(PUBLIC); do \
		GOFLAGS=-trimpath "$(BIN)/apidiff" -w hack/api/$$(basename $$package).export ./$$package; \
	done

$(BIN)/controller-gen: tools/codegen/go.mod
	go build -C tools/codegen -o "$(BIN)/" tool && touch "$@"

$(BIN)/golangci-lint $(BIN)/apidiff: tools/lint/go.mod
	go build -C tools/lint -o "$(BIN)/" tool && touch "$@"

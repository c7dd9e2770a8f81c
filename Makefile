# Programs are installed outside the checkout, under the user's cache directory.
BIN := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/workloadkit/bin
# Starts a command with a control plane at hand. KUBERNETES=1.29, 1.34 or 1.37 chooses its release.
CLUSTER = assets=$$(hack/control-plane.sh $(KUBERNETES)) && export KUBEBUILDER_ASSETS="$$assets" WORKLOADKIT_REQUIRE_CLUSTER=1 &&

.PHONY: demo test lint generate

demo: ## Tell the story on a local control plane. ARGS=-keep leaves it running.
	@$(CLUSTER) go run ./examples/demo $(ARGS)

test: ## Run every test with the race detector.
	@$(CLUSTER) go test -race -timeout 40m ./...

generate: $(BIN)/controller-gen ## Regenerate the example operator's CRD, RBAC and deep-copy code.
	PATH="$(BIN):$$PATH" go generate ./...

$(BIN)/controller-gen: tools/codegen/go.mod
	go build -C tools/codegen -o "$(BIN)/" tool && touch "$@"

$(BIN)/golangci-lint $(BIN)/apidiff: tools/lint/go.mod
	go build -C tools/lint -o "$(BIN)/" tool && touch "$@"

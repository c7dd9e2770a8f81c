version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    usetesting:
      # Servers and caches outlive t.Context(), which ends before clean-ups run.
      context-background: false
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: ^(internal|ensure/internal|examples)/
        linters: [revive]
        text: "^exported:"
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/workloadkit/workloadkit
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

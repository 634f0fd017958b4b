version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      # ST1005: errors are whole messages to a person, and may start with "Redis" or end with a sentence.
      checks: [all, -ST1005, -QF1008]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: indent-error-flow
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
    gocritic:
      disabled-checks: [appendAssign] # Building one slice from another is intended wherever it is done.
    depguard:
      # Imports point one way: cmd, cli, jobs and servers, pipelines, transforms and io, domain types.
      rules:
        product:
          files: ["!$test", "!**/testing/**"]
          deny: [{pkg: github.com/rollrank/rollrank/testing}]
        below-commands:
          files: ["!$test", "!**/cmd/**", "!**/testing/**"]
          deny: [{pkg: github.com/rollrank/rollrank/internal/cli}]
        pipelines:
          files: ["**/pipelines/**", "!$test"]
          deny: [{pkg: github.com/rollrank/rollrank/runners}, {pkg: github.com/rollrank/rollrank/internal/job}, {pkg: github.com/rollrank/rollrank/internal/rankjob}]
        transforms:
          files: ["**/transforms/**", "!$test"]
          deny: [{pkg: github.com/rollrank/rollrank/io}, {pkg: github.com/rollrank/rollrank/pipelines}, {pkg: github.com/rollrank/rollrank/runners}, {pkg: database/sql}]
        io:
          files: ["**/io/**", "!$test"]
          deny: [{pkg: github.com/apache/beam}, {pkg: github.com/rollrank/rollrank/transforms}, {pkg: github.com/rollrank/rollrank/pipelines}, {pkg: github.com/rollrank/rollrank/runners}, {pkg: github.com/rollrank/rollrank/internal/job}, {pkg: github.com/rollrank/rollrank/internal/rankjob}]
        drivers:
          files: ["!**/io/**", "!$test", "!**/testing/**"]
          deny: [{pkg: github.com/go-sql-driver}, {pkg: github.com/redis}, {pkg: modernc.org/sqlite}, {pkg: github.com/twmb}]
        beam-globals:
          files: ["!**/runners/**", "!$test", "!**/testing/**"]
          deny: [{pkg: github.com/apache/beam/sdks/v2/go/pkg/beam/runners}, {pkg: github.com/apache/beam/sdks/v2/go/pkg/beam/options}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rollrank/rollrank]

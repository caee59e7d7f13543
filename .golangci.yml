version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports run one way, down the table in docs/architecture.md.
    depguard:
      rules:
        contract:
          files: ["**/backends/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        results:
          files: ["${base-path}/results/**", "!$test"]
          list-mode: lax
          allow: [mqbench/results, mqbench/backends$]
          deny: [{pkg: mqbench/, desc: results sees only the contract}]
        workloads:
          files: ["${base-path}/workloads/**", "!$test"]
          list-mode: lax
          allow: [mqbench/workloads, mqbench/results, mqbench/backends$]
          deny: [{pkg: mqbench/, desc: workloads sees only results and the contract}]
        adapters:
          files: ["${base-path}/backends/*/**", "!$test"]
          list-mode: lax
          allow: [mqbench/backends]
          deny: [{pkg: mqbench/, desc: a backend sees only the contract and other backends}]
        testcontainers:
          files: ["${base-path}/testcontainers/**", "!$test"]
          list-mode: lax
          allow: [mqbench/testcontainers, mqbench/backends$, mqbench/backends/meter]
          deny: [{pkg: mqbench/, desc: the container launcher knows no broker by name}]
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          list-mode: lax
          deny: [{pkg: mqbench/reports, desc: only commands write reports}]
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          list-mode: lax
          allow: [mqbench/reports, mqbench/results]
          deny: [{pkg: mqbench/, desc: reports are made from saved results alone}]

formatters:
  enable: [gofmt]

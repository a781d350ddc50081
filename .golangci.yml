version: "2"
run:
  timeout: 8m
linters:
  default: standard
  enable: [copyloopvar, depguard, nolintlint, unconvert, wastedassign]
  settings:
    staticcheck:
      dot-import-whitelist: [toolfit/internal/support/testkit]
      # QF1008 would shorten trial.Ending.Kind, whose struct is embedded only for its JSON, to trial.Kind.
      checks: [all, -ST1000, -ST1020, -ST1021, -ST1022, -QF1003, -QF1005, -QF1008]
    # The layers of docs/architecture.md. A product imports model and support, and
    # another product only through its top package, which "$" pins. Tests may reach further.
    depguard:
      rules:
        support:
          files: ["**/internal/support/**", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: toolfit/, desc: it is in another layer or product}]
          allow: [toolfit/internal/support/]
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/model/]
        packctl:
          files: ["**/internal/packctl/**", "**/cmd/packctl/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/packctl, toolfit/platforms]
        relay:
          files: ["**/internal/relay/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/relay]
        profile:
          files: ["**/internal/profile/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/model/, toolfit/internal/profile]
        fix:
          files: ["**/internal/fix/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/model/]
        inspect:
          files: ["**/internal/inspect/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: [toolfit/internal/support/, toolfit/internal/model/, toolfit/internal/profile$]
        report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - toolfit/internal/support/
            - toolfit/internal/model/
            - toolfit/internal/report
            - toolfit/internal/harness$
            - toolfit/internal/profile$
        viewer:
          files: ["**/internal/viewer/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - toolfit/internal/support/
            - toolfit/internal/model/
            - toolfit/internal/harness$
            - toolfit/internal/profile$
            - toolfit/internal/report$
        harness:
          files: ["**/internal/harness/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - toolfit/internal/support/
            - toolfit/internal/model/
            - toolfit/internal/harness
            - toolfit/internal/inspect$
            - toolfit/internal/packctl$
            - toolfit/internal/profile$
            - toolfit/internal/report$
            - toolfit/experiments
        # Only toolfit-cluster links these, since toolfit starts again inside every trial.
        light:
          files: ["$all", "!**/internal/harness/cluster/**", "!**/cmd/toolfit-cluster/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: go.temporal.io, desc: it belongs to the cluster}
            - {pkg: gocloud.dev, desc: it belongs to the cluster}
            - {pkg: toolfit/internal/harness/cluster, desc: it links Temporal and the blob stores}
        # Scoring, scheduling and planning are functions of their input.
        pure:
          files: ["**/internal/harness/score/*.go", "**/internal/harness/schedule/*.go", "**/internal/packctl/plan/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: it must read no file and start no program}
            - {pkg: net, desc: it must ask no server}
  exclusions:
    # Errors from Close, Flush, print and Remove, where nothing can be done about them.
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

name: toolfit
description: Run an experiment, compare it with a committed baseline, and write the comparison to the job's summary.

inputs:
  experiment:
    description: The experiment's folder.
    required: true
  baseline:
    description: A file from toolfit report --format baseline. Without one, the summary is the run's report.
    default: ""
  run-flags:
    description: Further flags of toolfit run, parted by spaces, such as --model and --budget.
    default: ""
  min-clean:
    description: Fail if an arm's clean rate is below this, like 80% or mcp=100%. Part several by spaces.
    default: ""
  max-clean-drop:
    description: Fail if an arm's clean rate fell by more than this, and beyond noise.
    default: 0%
  max-cost-rise:
    description: Fail if an arm's cost rose by more than this, and beyond noise.
    default: 10%
  out:
    description: A folder for the run, its page, its JUnit file and its new baseline.
    default: toolfit-results

runs:
  using: composite
  steps:
    - name: Install toolfit and its sandbox
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/install" "$RUNNER_TEMP/toolfit"
        echo "$RUNNER_TEMP/toolfit" >> "$GITHUB_PATH"
        if [[ $RUNNER_OS == Linux ]]; then
          command -v bwrap || { sudo apt-get update -qq && sudo apt-get install -qq bubblewrap; }
          # Ubuntu keeps bubblewrap from making namespaces.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
        fi

    - name: Run and compare
      shell: bash
      env:
        EXPERIMENT: ${{ inputs.experiment }}
        BASELINE: ${{ inputs.baseline }}
        RUN_FLAGS: ${{ inputs.run-flags }}
        MIN_CLEAN: ${{ inputs.min-clean }}
        MAX_CLEAN_DROP: ${{ inputs.max-clean-drop }}
        MAX_COST_RISE: ${{ inputs.max-cost-rise }}
        OUT: ${{ inputs.out }}
      run: |
        read -ra flags <<< "${RUN_FLAGS//$'\n'/ }"
        status=0
        toolfit run "$EXPERIMENT" "${flags[@]}" --out "$OUT/run" || status=$?
        [[ -e $OUT/run/manifest.json ]] || exit "$status"

        gated=(report "$OUT/run")
        if [[ -n $BASELINE ]]; then
          gated=(compare "$BASELINE" "$OUT/run")
          [[ -z $MAX_CLEAN_DROP ]] || gated+=("--max-clean-drop=$MAX_CLEAN_DROP")
          [[ -z $MAX_COST_RISE ]] || gated+=("--max-cost-rise=$MAX_COST_RISE")
        fi
        read -ra floors <<< "${MIN_CLEAN//$'\n'/ }"
        for floor in "${floors[@]}"; do gated+=("--min-clean=$floor"); done

        # The files are written whatever the gates say. An incomplete run has no baseline.
        toolfit report "$OUT/run" --format html > "$OUT/report.html"
        toolfit report "$OUT/run" --format baseline > "$OUT/baseline.json" || rm "$OUT/baseline.json"
        toolfit "${gated[@]}" --format junit > "$OUT/junit.xml" 2> /dev/null || true
        toolfit "${gated[@]}" --format md >> "$GITHUB_STEP_SUMMARY"
        exit "$status"

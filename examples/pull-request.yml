# Holds each pull request to a committed baseline. Copy this to .github/workflows/.
# It expects your experiment in evals/mine, and toolfit's source in the folder toolfit.
# Solutions play the model, so it needs no key and works for pull requests from forks.
name: toolfit
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./toolfit
        with:
          experiment: evals/mine
          baseline: evals/mine/baseline.json
          run-flags: --model reference
          max-cost-rise: 5%
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: toolfit
          path: toolfit-results

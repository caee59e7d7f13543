name: mqbench
description: Run a message queue benchmark, gate on thresholds and a baseline, and keep the report.
branding:
  icon: activity
  color: blue

inputs:
  suite:
    description: A built-in suite or a suite file. Without one, and without workload flags, the suite quick runs.
  backends:
    description: Backends, one a line, each NAME or NAME=URL. The default is every backend that can run.
  thresholds:
    description: Rules such as p99<50ms, one a line.
  trials:
    description: Trials of each target and workload. A comparison needs 5.
  arguments:
    description: Further arguments to mqbench run, one a line, such as --rate=2000.
  baseline:
    description: The folder or results.json of a run to compare with.
  tolerance:
    description: How much worse than the baseline a figure may be.
    default: 10%
  allow-different:
    description: Whether to compare with a baseline whose workload, settings or machine differ.
    default: "false"
  out:
    description: The folder for results.json and report.html. It must not hold a run yet.
    default: mqbench-run
  artifact:
    description: The name under which the folder is kept, unique in the workflow run.
    default: mqbench-report

outputs:
  exit-code:
    description: 0 fine, 1 incomplete, 2 bad input, 3 a threshold, baseline or promise broken, 130 interrupted.
    value: ${{ steps.gate.outputs.exit-code }}
  out:
    description: The folder with results.json and report.html.
    value: ${{ inputs.out }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        # Its cache is keyed on files in the workspace, and this action's are outside it.
        cache: false

    - name: Build mqbench
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/mqbench" ./cmd/mqbench

    # Inputs travel in the environment, so that no shell reads them as code.
    - name: Run and judge
      id: gate
      shell: bash
      env:
        MQBENCH: ${{ runner.temp }}/mqbench
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BACKENDS: ${{ inputs.backends }}
        INPUT_THRESHOLDS: ${{ inputs.thresholds }}
        INPUT_TRIALS: ${{ inputs.trials }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_TOLERANCE: ${{ inputs.tolerance }}
        INPUT_ALLOW_DIFFERENT: ${{ inputs.allow-different }}
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-gate"'

    - name: Keep the report
      if: always() && steps.gate.outcome != 'skipped'
      uses: actions/upload-artifact@v5
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
        if-no-files-found: ignore

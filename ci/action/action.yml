name: loaderlab
description: Break a data loader on purpose, check every sample, and fail if it got worse.

inputs:
  command:
    description: Your loader's command, split into words at spaces and quotes. No shell reads it.
  subcommand:
    description: >-
      suite, or sweep; give it in the job that merges too. A sweep has no baseline, and takes its
      --shm from `options`.
    default: suite
  options:
    description: Further options of that subcommand, such as --subject or --data; split likewise.
  shm:
    description: The sizes of /dev/shm, for a suite.
    default: 1m,64m,1g
  shard:
    description: >-
      I/N runs one part. With auto, each job of the matrix takes its own, which is right only for a
      matrix over nothing else. Only the job that merges can tell that a scenario vanished.
  merge:
    description: A directory of downloaded results to merge, in place of running anything.
  baseline:
    description: A file of `loaderlab gate`. With it, only a change for the worse fails the step.
  out:
    description: Where the records and reports go.
    default: loaderlab-results
  artifact:
    description: The name under which they are uploaded, one for each job; empty uploads nothing.
    default: loaderlab-results
  wheel:
    description: >-
      The path or URL of a wheel that ci/wheel built. It is installed in a folder of its own, and
      nothing is compiled. Without it, loaderlab is built, which needs a Debian or Ubuntu runner.

runs:
  using: composite
  steps:
    - name: Run loaderlab
      shell: bash
      run: '"$GITHUB_ACTION_PATH/run"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SUBCOMMAND: ${{ inputs.subcommand }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_SHM: ${{ inputs.shm }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_WHEEL: ${{ inputs.wheel }}
        MATRIX_INDEX: ${{ strategy.job-index }}
        MATRIX_TOTAL: ${{ strategy.job-total }}
    - name: Upload the records and reports
      if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        overwrite: true
        path: |
          ${{ inputs.out }}/records
          ${{ inputs.out }}/sweep-*.json
          ${{ inputs.out }}/*.html
          ${{ inputs.out }}/*.xml
          ${{ inputs.out }}/*.md

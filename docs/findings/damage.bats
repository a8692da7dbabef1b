# For the replay of datasets_damaged_arrow.py.

load "$LOADERLAB_SCENARIO_LIB"

@test "a data file has 64 zeros in its middle" {
  requires data
  trial --damage "zero=64:path=$FILES"
  accept skipped error
}

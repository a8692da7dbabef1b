# For the replays of defects that need an object store.

load "$LOADERLAB_SCENARIO_LIB"

@test "one throttled request costs nothing" {
  requires fetches
  trial --fault "http:status=503:request=get:path=$OBJECTS:when=50%"
  accept ok
}

@test "the store is sound" {
  requires fetches
  without_control
  accept ok
}

@test "the last range of the first shard is another version's" {
  requires fetches ranges
  trial --fault 'http:replace:path=shard-000000.*:when=100%'
  races
  accept ok error
}

@test "one MDS shard is refused" {
  requires fetches
  trial --fault 'http:status=403:path=shard.00002.mds'
  races
  accept error
}

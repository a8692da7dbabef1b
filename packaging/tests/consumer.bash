# Builds examples/load.c against an installation, in the two ways that users do.

# build_by_pkg_config SOURCE PROGRAM: PKG_CONFIG_PATH leads to the installation.
build_by_pkg_config() {
  local flags libdir
  # shellcheck disable=SC2162 # pkg-config escapes spaces, and read undoes that
  read -a flags < <(pkg-config --cflags --libs loaderlab) &&
    read libdir < <(pkg-config --variable=libdir loaderlab) &&
    cc "$1" "${flags[@]}" "-Wl,-rpath,$libdir" -o "$2"
}

# build_by_find_package SOURCE PROGRAM [VERSION]: CMAKE_PREFIX_PATH leads to the installation.
build_by_find_package() {
  local project=$2.project
  mkdir -p "$project"
  cp "$1" "$project/main.c"
  cat >"$project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(loaderlab ${3:-} REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE loaderlab::loaderlab)
END
  cmake -S "$project" -B "$project/build" -G Ninja --log-level=WARNING &&
    cmake --build "$project/build" && cp "$project/build/consumer" "$2"
}

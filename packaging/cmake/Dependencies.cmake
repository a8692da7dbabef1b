# Finds the libraries, each as PkgConfig::NAME, and names all that are missing at once: pip's users
# have no ci/setup to run.
find_package(Threads REQUIRED)
find_package(PkgConfig)

set(missing_packages "")
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing_packages pkg-config)
endif()

macro(require_library name module package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name} IMPORTED_TARGET ${module})
  endif()
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${package})
  endif()
endmacro()

require_library(ARCHIVE libarchive libarchive-dev)
require_library(JANSSON jansson libjansson-dev)
require_library(JPEG libjpeg libjpeg-dev)
require_library(PCRE2 libpcre2-8 libpcre2-dev)
require_library(PNG libpng libpng-dev)
require_library(SECCOMP libseccomp libseccomp-dev)
require_library(UTF8PROC libutf8proc libutf8proc-dev)
require_library(XXHASH libxxhash libxxhash-dev)
require_library(ZLIB zlib zlib1g-dev)
# libcsv has no file for pkg-config.
find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE_DIR csv.h)
if(NOT CSV_LIBRARY OR NOT CSV_INCLUDE_DIR)
  list(APPEND missing_packages libcsv-dev)
endif()
if(BUILD_TESTING)
  require_library(CMOCKA cmocka libcmocka-dev)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Building loaderlab needs packages that are missing. On Debian or Ubuntu:\n"
    "  apt-get install ${missing_packages}")
endif()

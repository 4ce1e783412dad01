cmake_minimum_required(VERSION 3.25)
project(holdfast VERSION 0.1.0 LANGUAGES CXX)

option(HOLDFAST_MIMALLOC "Allocate with mimalloc" ON)
option(HOLDFAST_TESTS "Build the tests, which need GoogleTest" OFF)
option(HOLDFAST_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(CMAKE_COMPILE_WARNING_AS_ERROR ${HOLDFAST_WERROR})
# Rows are built with the members that matter. g++ 12 sees overlaps in std::string that are not there,
# and takes a source file that is compiled with its folder for a header.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-subobject-linkage>"
                    -fstack-protector-strong -fno-plt)

find_package(absl REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_library(csv_library csv REQUIRED)
pkg_check_modules(amqp REQUIRED IMPORTED_TARGET librabbitmq)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(postgres REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(rocksdb REQUIRED IMPORTED_TARGET rocksdb)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Reading headers is most of the cost of compiling and linting, so each folder is compiled as one
# file. Names must therefore be unique within a folder, in unnamed namespaces too.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the file's text a constant of that name, in a header of that name.
function(embed_text target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT generated/${name}.h @ONLY
       CONTENT "inline constexpr char @name@[] = R\"text(@text@)text\";\n")
  target_include_directories(${target} PRIVATE ${CMAKE_BINARY_DIR}/generated)
endfunction()

# One library for each folder of src. scripts/check_includes.py keeps their directions.
function(holdfast_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(holdfast_${name} STATIC ${sources})
  compile_by_folder(holdfast_${name})
  target_include_directories(holdfast_${name} PUBLIC src)
  target_link_libraries(holdfast_${name} PUBLIC ${ARGN})
endfunction()

holdfast_layer(base absl::time Boost::headers fmt::fmt PkgConfig::xxhash Threads::Threads)
holdfast_layer(domain holdfast_base)
holdfast_layer(store holdfast_domain absl::strings Boost::url PkgConfig::lz4 PkgConfig::mariadb
               PkgConfig::postgres PkgConfig::rocksdb simdjson::simdjson)
holdfast_layer(engine holdfast_store absl::any_invocable)
holdfast_layer(wire holdfast_domain simdjson::simdjson)
holdfast_layer(files holdfast_wire absl::strings ${csv_library})
holdfast_layer(http holdfast_base Boost::url absl::any_invocable)
holdfast_layer(feeds holdfast_engine holdfast_wire CURL::libcurl OpenSSL::SSL PkgConfig::amqp
               PkgConfig::hiredis)
holdfast_layer(api holdfast_feeds holdfast_files holdfast_http absl::strings OpenSSL::Crypto
               PkgConfig::prometheus)

embed_text(holdfast_feeds clickhouse_tables deploy/clickhouse/tables.sql)
file(GLOB openapi_topics CONFIGURE_DEPENDS src/api/openapi/topics/*.json)
foreach(file ${openapi_topics})
  cmake_path(GET file STEM topic)
  embed_text(holdfast_api openapi_${topic} ${file})
endforeach()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(holdfast ${cli_sources})
compile_by_folder(holdfast)
target_compile_definitions(holdfast PRIVATE HOLDFAST_VERSION="${PROJECT_VERSION}")
if(HOLDFAST_MIMALLOC)
  # First in the link, so that it also replaces the allocator in RocksDB and libstdc++.
  find_library(mimalloc_library mimalloc REQUIRED)
  set(allocator -Wl,--no-as-needed,${mimalloc_library},--as-needed)
endif()
target_link_libraries(holdfast PRIVATE ${allocator} holdfast_api holdfast_files CLI11::CLI11
                      PkgConfig::toml)

add_executable(bare_http EXCLUDE_FROM_ALL bench/bare_http.cpp)
target_link_libraries(bare_http PRIVATE ${allocator} holdfast_http)

if(HOLDFAST_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests ${unit_sources})
  compile_by_folder(unit_tests)
  target_link_libraries(unit_tests PRIVATE holdfast_api GTest::gtest_main)
  add_executable(harness tests/harness/main.cpp)
  target_link_libraries(harness PRIVATE holdfast_api)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(Snappy REQUIRED)
find_package(ZLIB REQUIRED)
find_package(date REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(tsl-robin-map REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET GLOBAL rdkafka)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# A module is a directory. It may include the modules that it USES, directly or through them, and those stand
# above it here, so dependencies run one way. WITH names libraries that its headers do not show.
function(ep_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;WITH")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(ep_${name} STATIC ${sources})
  target_include_directories(ep_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  list(TRANSFORM arg_USES PREPEND ep_)
  target_link_libraries(ep_${name} PUBLIC ${arg_USES} fmt::fmt tsl::robin_map PRIVATE ${arg_WITH})
endfunction()

ep_module(base WITH simdjson::simdjson PkgConfig::xxhash)

ep_module(calendar USES base WITH date::date-tz)

ep_module(json USES base)

ep_module(value USES calendar json)

ep_module(stream USES calendar json)

ep_module(sql USES value stream)

ep_module(functions USES sql WITH PkgConfig::icu PkgConfig::nettle PkgConfig::re2)

ep_module(pattern USES sql)

ep_module(operators USES pattern)

ep_module(io USES base WITH Threads::Threads)

ep_module(recovery USES io stream)

ep_module(run USES recovery WITH Threads::Threads)

ep_module(avro USES calendar json WITH CURL::libcurl ZLIB::ZLIB Snappy::snappy PkgConfig::zstd)

ep_module(formats USES avro run WITH PkgConfig::icu ZLIB::ZLIB PkgConfig::zstd)

ep_module(source USES formats sql WITH Threads::Threads)

ep_module(kafka USES source WITH PkgConfig::rdkafka)

ep_module(cli USES functions run WITH CLI11::CLI11 tomlplusplus::tomlplusplus)
list(JOIN EP_TOOLS , tool_list)
target_compile_definitions(ep_cli PRIVATE EP_VERSION="${PROJECT_VERSION}" EP_TOOLS="${tool_list}")

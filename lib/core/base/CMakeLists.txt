ep_module(WITH simdjson::simdjson PkgConfig::icu PkgConfig::nettle PkgConfig::xxhash)

ep_module(WITH simdjson::simdjson PkgConfig::xxhash)

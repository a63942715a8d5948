ep_module(USES sql/calendar core/json WITH CURL::libcurl ZLIB::ZLIB Snappy::snappy PkgConfig::zstd)

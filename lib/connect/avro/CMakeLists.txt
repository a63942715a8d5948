ep_module(USES connect/http sql/calendar core/json WITH ZLIB::ZLIB Snappy::snappy PkgConfig::zstd)

ep_module(USES connect/avro connect/io core/stream WITH PkgConfig::icu ZLIB::ZLIB PkgConfig::zstd)

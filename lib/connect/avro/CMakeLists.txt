ep_module(USES connect/compression sql/calendar core/json WITH ZLIB::ZLIB Snappy::snappy PkgConfig::re2)

ep_module(USES connect/compression connect/http sql/calendar core/json WITH ZLIB::ZLIB Snappy::snappy)

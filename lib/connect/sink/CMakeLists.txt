ep_module(USES connect/io core/state core/stream WITH PkgConfig::icu)

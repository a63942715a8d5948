ep_module(USES connect/io core/stream WITH PkgConfig::icu)

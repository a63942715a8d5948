ep_module(USES sql/compiler WITH PkgConfig::icu PkgConfig::nettle PkgConfig::re2)

ep_module(USES sql/aggregates WITH PkgConfig::icu PkgConfig::nettle PkgConfig::re2)

ep_module(USES sql/calendar core/json WITH PkgConfig::re2)

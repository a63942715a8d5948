ep_module(USES host/cli WITH PkgConfig::re2 Threads::Threads)

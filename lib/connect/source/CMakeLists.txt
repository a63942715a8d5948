ep_module(USES connect/formats connect/schemas core/engine sql/compiler WITH PkgConfig::re2 Threads::Threads)

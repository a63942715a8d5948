ep_module(USES connect/source connect/sink WITH PkgConfig::rdkafka PkgConfig::re2)

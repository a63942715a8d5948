ep_module(USES core/engine sql/compiler host/cli)

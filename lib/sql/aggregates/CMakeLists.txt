ep_module(USES sql/compiler)

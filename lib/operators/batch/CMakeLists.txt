ep_module(USES operators/common host/migration)

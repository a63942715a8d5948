ep_module(USES operators/types host/migration)

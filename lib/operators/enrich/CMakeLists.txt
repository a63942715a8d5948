ep_module(USES operators/common connect/lookup)

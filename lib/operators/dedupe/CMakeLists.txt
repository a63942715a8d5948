ep_module(USES operators/common)

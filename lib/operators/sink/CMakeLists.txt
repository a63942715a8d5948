ep_module(USES operators/source)

ep_module(USES operators/window)

ep_module(USES operators/common operators/types operators/window)

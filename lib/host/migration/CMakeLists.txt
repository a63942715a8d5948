ep_module(USES core/engine)

ep_module(USES core/base)

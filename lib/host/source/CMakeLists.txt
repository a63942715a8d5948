ep_module(USES host/run connect/source)

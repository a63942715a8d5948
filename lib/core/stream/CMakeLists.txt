ep_module(USES core/time core/json)

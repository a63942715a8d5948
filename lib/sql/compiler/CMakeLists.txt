ep_module(USES sql/value core/stream)

ep_module(USES sql/calendar core/json)

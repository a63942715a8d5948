ep_module(USES operators/common sql/aggregates)

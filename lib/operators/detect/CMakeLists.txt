ep_module(USES operators/types sql/aggregates host/migration WITH tomlplusplus::tomlplusplus)

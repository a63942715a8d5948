ep_module(USES core/state core/stream WITH Threads::Threads)

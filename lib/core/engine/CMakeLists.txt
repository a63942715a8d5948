ep_module(USES core/stream WITH Threads::Threads)

ep_module(USES core/base WITH Threads::Threads)

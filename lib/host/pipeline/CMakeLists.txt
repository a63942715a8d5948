ep_module(USES host/cli WITH Threads::Threads)

ep_module(USES host/recovery core/engine connect/sink WITH Threads::Threads)

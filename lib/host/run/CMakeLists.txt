ep_module(USES host/migration host/recovery core/engine connect/sink WITH Threads::Threads)

ep_module(USES connect/formats core/engine sql/compiler WITH Threads::Threads)

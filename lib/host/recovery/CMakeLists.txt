ep_module(USES connect/io core/stream)

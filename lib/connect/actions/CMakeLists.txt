ep_module(USES connect/http connect/sink)

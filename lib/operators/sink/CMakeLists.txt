ep_module(USES connect/actions operators/source)

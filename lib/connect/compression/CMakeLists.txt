find_package(LibArchive REQUIRED)
ep_module(USES core/base WITH LibArchive::LibArchive)

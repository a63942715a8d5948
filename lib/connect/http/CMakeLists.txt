ep_module(USES core/base WITH CURL::libcurl)

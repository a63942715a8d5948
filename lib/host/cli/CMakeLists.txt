ep_module(USES host/run sql/functions WITH CLI11::CLI11 tomlplusplus::tomlplusplus)
list(JOIN EP_TOOLS , tool_list)
target_compile_definitions(ep_host_cli PRIVATE EP_VERSION="${PROJECT_VERSION}" EP_TOOLS="${tool_list}")

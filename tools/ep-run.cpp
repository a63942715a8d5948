#include "host/cli/main.hpp"
#include "operators/common/tools.hpp"

int main(int argc, char** argv) { return ep::cli::main(ep::operators::run_tool(), argc, argv); }

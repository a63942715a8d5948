#include "host/cli/main.hpp"
#include "operators/common/tools.hpp"

int main(int argc, char** argv) { return ep::cli::main(ep::operators::join_tool(), argc, argv); }

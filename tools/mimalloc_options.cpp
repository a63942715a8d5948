// How the tools that read Kafka use mimalloc.
#include <mimalloc.h>

namespace {

[[gnu::constructor]] void set_options() {
  // Freed memory is kept for a second, or the pages of each fetch would be given back just before the next.
  constexpr long kMillis = 1000;
  // Unless it is committed bit by bit, each thread's reserve takes the room of state under `ulimit -d`.
  mi_option_set_default(mi_option_eager_commit, 0);
#if MI_MALLOC_VERSION < 210
  mi_option_set_default(mi_option_decommit_delay, kMillis);
#else
  mi_option_set_default(mi_option_purge_delay, kMillis);
#endif
}

}  // namespace

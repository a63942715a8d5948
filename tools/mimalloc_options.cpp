// Freed memory is kept for a second, or the pages of each fetch would be given back just before the next.
#include <mimalloc.h>

namespace {

[[gnu::constructor]] void keep_freed_memory() {
  constexpr long kMillis = 1000;
#if MI_MALLOC_VERSION < 210
  mi_option_set_default(mi_option_decommit_delay, kMillis);
#else
  mi_option_set_default(mi_option_purge_delay, kMillis);
#endif
}

}  // namespace

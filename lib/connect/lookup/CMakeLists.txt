pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
ep_module(USES connect/http connect/source WITH PkgConfig::re2 PkgConfig::pq PkgConfig::sqlite Threads::Threads)

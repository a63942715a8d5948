// Message digests, in lower-case hexadecimal.
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

#include <array>

#include "core/base/error.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/text_support.hpp"

namespace ep::functions {
namespace {

Value digest(Arguments args, const nettle_hash& hash) {
  void* context = args.arena().allocate(hash.context_size);
  std::array<std::uint8_t, SHA512_DIGEST_SIZE> sum{};
  hash.init(context);
  const std::string_view data = args.string(0);
  if (!data.empty()) hash.update(context, data.size(), reinterpret_cast<const std::uint8_t*>(data.data()));
#if NETTLE_VERSION_MAJOR >= 4
  hash.digest(context, sum.data());
#else
  hash.digest(context, hash.digest_size, sum.data());
#endif
  Buffer& out = args.scratch();
  append_hex(out, {reinterpret_cast<const char*>(sum.data()), hash.digest_size}, "0123456789abcdef");
  return args.keep(out.view());
}

Value sha2(Arguments args) {
  for (const nettle_hash* hash : {&nettle_sha224, &nettle_sha256, &nettle_sha384, &nettle_sha512}) {
    if (args.integer(1) == hash->digest_size * 8) return digest(args, *hash);
  }
  throw RecordError{"the length must be 224, 256, 384 or 512"};
}

template <const nettle_hash& Hash>
void add_digest(Registry& registry, std::string_view name, std::string_view summary, sql::Example example) {
  registry.add({
      .name = name,
      .parameters = {{"text", Type::kBytes}},
      .returns = Type::kString,
      .summary = summary,
      .examples = {example},
      .body = [](Arguments args) { return digest(args, Hash); },
  });
}

}  // namespace

void add_hash(Registry& registry) {
  add_digest<nettle_md5>(registry, "MD5", "The MD5 digest of a string or of bytes, as 32 hexadecimal digits.",
                         {"MD5('abc')", R"("900150983cd24fb0d6963f7d28e17f72")"});
  add_digest<nettle_sha1>(registry, "SHA1", "The SHA-1 digest, as 40 hexadecimal digits.",
                          {"LEFT(SHA1('abc'), 8)", R"("a9993e36")"});
  add_digest<nettle_sha224>(registry, "SHA224", "The SHA-224 digest, as 56 hexadecimal digits.",
                            {"LEFT(SHA224('abc'), 8)", R"("23097d22")"});
  add_digest<nettle_sha256>(registry, "SHA256", "The SHA-256 digest, as 64 hexadecimal digits.",
                            {"LEFT(SHA256('abc'), 8)", R"("ba7816bf")"});
  add_digest<nettle_sha384>(registry, "SHA384", "The SHA-384 digest, as 96 hexadecimal digits.",
                            {"LEFT(SHA384('abc'), 8)", R"("cb00753f")"});
  add_digest<nettle_sha512>(registry, "SHA512", "The SHA-512 digest, as 128 hexadecimal digits.",
                            {"LEFT(SHA512('abc'), 8)", R"("ddaf35a1")"});
  registry.add({
      .name = "SHA2",
      .parameters = {{"text", Type::kBytes}, {"bits", Type::kInt}},
      .returns = Type::kString,
      .summary = "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.",
      .examples = {{"SHA2('abc', 256) = SHA256('abc')", "true"}},
      .body = sha2,
  });
}

}  // namespace ep::functions

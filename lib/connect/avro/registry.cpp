#include "connect/avro/registry.hpp"

#include <fmt/format.h>

#include <thread>

#include "connect/http/backoff.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"

namespace ep::avro {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kRetryTime = 8s;
constexpr auto kUnknownFor = 5s;
constexpr std::size_t kMaxReferences = 1000;

// Empty unless `answer` is a JSON object that has it.
std::string_view member_of(std::string_view answer, std::string_view name) {
  return json::validate(answer) ? std::string_view{} : json::find_member(trim(answer), name);
}

std::string text_of(std::string_view raw) {
  return json::kind_of(raw) == json::Kind::kString ? json::unquote(raw) : std::string{};
}

// The body of a refusal is not quoted, since a server may repeat the credentials in it.
std::string explain(const http::Response& response) {
  if (response.status == 0) return printable(response.body);
  const std::string status = fmt::format("HTTP {}", response.status);
  if (response.status == 401 || response.status == 403) {
    return status + ": authentication failed; check --registry-user and EP_REGISTRY_PASSWORD";
  }
  if (response.status < 500 && !response.worth_retrying) {
    return status + ": is this the registry's base URL? Apicurio's ends in /apis/ccompat/v7 or v6";
  }
  const std::string message = text_of(member_of(response.body, "message"));
  return message.empty() ? status : status + ": " + excerpt(message, 200);
}

}  // namespace

Registry::Registry(const http::Options& options) : http_("--registry", options), base_(http_.url().text()) {
  while (base_.ends_with('/')) base_.pop_back();
  const bool has_credentials = options.user || options.url.find('@') != std::string::npos;
  if (has_credentials && options.url.find("://") == std::string::npos) {
    throw UsageError{
        "--registry: with credentials, the URL must start with https://, or with http:// to send them "
        "unencrypted"};
  }
}

const Registry::Entry& Registry::find(SchemaId id) {
  name_.assign(1, static_cast<char>(id.kind)).append(id.bytes);
  if (const auto found = entries_.find(name_); found != entries_.end()) return found->second;
  if (Clock::now() >= forget_unknown_at_) {
    unknown_.clear();
    forget_unknown_at_ = Clock::now() + kUnknownFor;
  }
  if (!unknown_.contains(name_)) {
    if (std::optional<Entry> entry = fetch(id)) return entries_[name_] = std::move(*entry);
    unknown_.insert(name_);
  }
  throw RecordError{fmt::format("the schema registry has no schema {}", id.text())};
}

std::optional<Registry::Entry> Registry::fetch(SchemaId id) {
  try {
    // Apicurio's compatible API has one kind of id, and would give another schema for the other kind.
    const bool is_apicurios = id.kind == SchemaId::Kind::kGlobalId || id.kind == SchemaId::Kind::kContentId;
    if (const std::size_t api = base_.find("/apis/ccompat/"); is_apicurios && api != std::string::npos) {
      return fetch_from_apicurio(std::string_view{base_}.substr(0, api), id);
    }
    const std::optional<std::string> answer = get(fmt::format(
        "{}/schemas/{}/{}", base_, id.kind == SchemaId::Kind::kGuid ? "guids" : "ids", id.text()));
    if (!answer) return std::nullopt;
    const std::string text = schema_in(*answer);
    const std::string type = text_of(member_of(*answer, "schemaType"));
    if (!type.empty() && type != "AVRO") return Entry{type, std::nullopt};
    References references;
    collect_references(*answer, references);
    return Entry{"AVRO", Schema{text, references.schemas}};
  } catch (const SchemaError& error) {
    fail(fmt::format("schema {} is invalid: {}", id.text(), error.what()));
  }
}

// The answer is the bare schema, so its type has to be told from its text.
std::optional<Registry::Entry> Registry::fetch_from_apicurio(std::string_view server, SchemaId id) {
  const std::optional<std::string> text =
      get(id.kind == SchemaId::Kind::kGlobalId
              ? fmt::format("{}/apis/registry/v2/ids/globalIds/{}?dereference=true", server, id.text())
              : fmt::format("{}/apis/registry/v2/ids/contentIds/{}/", server, id.text()));
  if (!text) return std::nullopt;
  if (json::validate(*text)) return Entry{"PROTOBUF", std::nullopt};
  if (!member_of(*text, "$schema").empty() || text_of(member_of(*text, "type")) == "object") {
    return Entry{"JSON", std::nullopt};
  }
  return Entry{"AVRO", Schema{*text}};
}

void Registry::collect_references(std::string_view answer, References& references) {
  const std::string_view list = member_of(answer, "references");
  if (json::kind_of(list) != json::Kind::kArray) return;
  for (const std::string_view reference : json::Elements{list}) {
    const std::string path = fmt::format("/subjects/{}/versions/{}",
                                         http::escape(text_of(json::find_member(reference, "subject"))),
                                         parse_integer(json::find_member(reference, "version")).value_or(-1));
    if (!references.seen.insert(path).second) continue;
    if (references.seen.size() > kMaxReferences) throw SchemaError{"it has too many references"};
    // A soft-deleted version is still part of the schemas that refer to it.
    std::optional<std::string> referred = get(base_ + path);
    if (!referred) referred = get(base_ + path + "?deleted=true");
    if (!referred) throw SchemaError{fmt::format("it refers to {}, which is missing", path)};
    collect_references(*referred, references);
    references.schemas.push_back(schema_in(*referred));
  }
}

std::optional<std::string> Registry::get(const std::string& url) {
  for (http::Backoff backoff{kRetryTime};;) {
    http::Response response = http_.get(url);
    if (response.status == 200) return std::move(response.body);
    if (says_not_found(response.status, response.body)) return std::nullopt;
    if (!response.worth_retrying) fail(explain(response));
    const auto pause = backoff.next_pause();
    if (!pause) fail(explain(response) + fmt::format(" (tried for {}s)", kRetryTime.count()));
    std::this_thread::sleep_for(*pause);
  }
}

// A wrong path in the URL is a 404 as well, though never with one of the protocol's five-digit codes. Without
// such a code, which Apicurio's own API lacks, the URL is tried on something that every registry has.
bool Registry::says_not_found(long status, std::string_view body) {
  if (status != 404) return false;
  if (parse_integer(member_of(body, "error_code")).value_or(0) / 100 == 404) return true;
  base_is_right_ = base_is_right_ || http_.get(base_ + "/schemas/types").status == 200;
  return base_is_right_;
}

std::string Registry::schema_in(std::string_view answer) const {
  const std::string_view raw = member_of(answer, "schema");
  if (json::kind_of(raw) != json::Kind::kString) fail("the answer holds no schema: " + excerpt(answer));
  return json::unquote(raw);
}

void Registry::fail(std::string_view problem) const {
  throw Failure{fmt::format("schema registry {}: {}", printable(base_), problem)};
}

}  // namespace ep::avro

#include "operators/source/schema_options.hpp"

#include <cstdlib>

#include "connect/http/token.hpp"
#include "connect/io/file.hpp"
#include "connect/protobuf/schema.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::source {
namespace {

// An Avro schema is JSON. A descriptor set starts with a line break, and its next byte can be anything.
bool is_avro_schema(std::string_view content) {
  if (content.starts_with(utf8::kByteOrderMark)) content.remove_prefix(utf8::kByteOrderMark.size());
  return utf8::is_text(content) && trim(content).find_first_of("{[\"") == 0;
}

void read_schema(const SchemaFlags& flags, schemas::PayloadOptions& payload) {
  std::string content = io::read_option_file("--schema", *flags.file);
  if (is_avro_schema(content) || flags.file->ends_with(".avsc")) {
    payload.avro_schema = std::move(content);
  } else {
    payload.protobuf_schema = protobuf::load(*flags.file, content, flags.message);
  }
}

std::function<std::string()> token_source(const SchemaFlags& flags) {
  if (flags.token_command) {
    return [command = std::make_shared<http::TokenCommand>(*flags.token_command)] {
      return command->get().value;
    };
  }
  const char* variable = std::getenv("EP_REGISTRY_TOKEN");
  const std::string token{trim(variable == nullptr ? "" : variable)};
  // A login on the command line goes before the environment.
  if (token.empty() || flags.user || flags.registry->find('@') != std::string::npos) return nullptr;
  if (!http::can_be_token(token)) throw UsageError{"EP_REGISTRY_TOKEN must hold just the token"};
  return [token] { return std::string{token}; };
}

http::Options registry_options(const SchemaFlags& flags) {
  if (flags.user && flags.token_command)
    throw UsageError{"give only one of --registry-user and --registry-token-command"};
  if (flags.user && flags.user->find(':') != std::string::npos)
    throw UsageError{"--registry-user takes only the name; put the password into EP_REGISTRY_PASSWORD"};
  if (flags.registry->find('?') != std::string::npos)
    throw UsageError{"--registry is a base URL, without a query; put a token into EP_REGISTRY_TOKEN"};
  if (flags.key_file && !flags.certificate_file) throw UsageError{"--registry-key needs --registry-cert"};
  http::Options options{.url = *flags.registry,
                        .user = flags.user,
                        .token = token_source(flags),
                        .ca_file = flags.ca_file,
                        .certificate_file = flags.certificate_file,
                        .key_file = flags.key_file};
  if (const char* password = std::getenv("EP_REGISTRY_PASSWORD")) options.password = password;
  if (const char* password = std::getenv("EP_REGISTRY_KEY_PASSWORD")) options.key_password = password;
  for (const std::string& header : flags.headers)
    options.headers.push_back(http::parse_header("--registry-header", header));
  return options;
}

}  // namespace

void add_schema_options(cli::Tool& tool, SchemaFlags& flags) {
  const auto add_for_registry = [&tool](const char* name, const char* value, const char* help, auto& target) {
    tool.add(cli::ignored_by_checkpoints({name, value, help}), target);
  };
  tool.add({"--schema", "FILE", "the Avro or Protobuf schema of the messages"}, flags.file);
  tool.add({"--message", "NAME", "which type of a Protobuf schema the messages have"}, flags.message);
  add_for_registry("--registry", "URL", "the schema registry", flags.registry);
  add_for_registry("--registry-user", "USER", "log in to the registry, with EP_REGISTRY_PASSWORD",
                   flags.user);
  add_for_registry("--registry-token-command", "COMMAND", "log in with the bearer token that this prints",
                   flags.token_command);
  add_for_registry("--registry-header", "HEADER", "send 'Name: value' to the registry", flags.headers);
  add_for_registry("--registry-ca", "FILE", "trust these certificates for the registry", flags.ca_file);
  add_for_registry("--registry-cert", "FILE", "log in with this client certificate", flags.certificate_file);
  add_for_registry("--registry-key", "FILE", "its key, unless that is in the same file", flags.key_file);
}

schemas::PayloadOptions payload_options(cli::Tool& tool, const SchemaFlags& flags, const std::string& format,
                                        bool reads_kafka) {
  using Format = schemas::PayloadFormat;
  schemas::PayloadOptions payload{.compile_protobuf = protobuf::compile,
                                  .limits = {tool.settings().max_record, tool.settings().max_depth}};
  if (flags.file) {
    read_schema(flags, payload);
    tool.settings().option_files.push_back(*flags.file);
  }
  if (flags.registry) payload.registry = registry_options(flags);
  if (flags.message && !payload.protobuf_schema)
    throw UsageError{"--message needs --schema with a Protobuf schema"};

  if (format == "json") payload.format = Format::kJson;
  // An Avro container file brings its own schema.
  if (format == "avro" && (flags.file || reads_kafka)) {
    if (!payload.avro_schema) throw UsageError{"--format avro needs --schema FILE with an Avro schema"};
    payload.format = Format::kSchema;
  }
  if (format == "avro-registry") {
    if (!flags.registry && !payload.avro_schema)
      throw UsageError{"--format avro-registry needs --registry URL, or --schema FILE with an Avro schema"};
    payload.format = Format::kRegistry;
  }
  if (format == "protobuf") {
    if (!payload.protobuf_schema && !flags.registry) {
      throw UsageError{"--format protobuf needs --schema FILE with a Protobuf schema, or --registry URL"};
    }
    payload.format = payload.protobuf_schema ? Format::kSchema : Format::kRegistry;
  }
  return payload;
}

void append_schema_arguments(std::vector<std::string>& words, const SchemaFlags& flags) {
  const auto repeat = [&words](const char* option, const std::optional<std::string>& value) {
    if (value) words.insert(words.end(), {option, *value});
  };
  repeat("--schema", flags.file);
  repeat("--message", flags.message);
  // What may hold a secret is not repeated.
  repeat("--registry",
         flags.registry && flags.registry->find('@') != std::string::npos ? "URL" : flags.registry);
  repeat("--registry-user", flags.user);
  if (flags.token_command) repeat("--registry-token-command", "COMMAND");
  if (!flags.headers.empty()) repeat("--registry-header", "HEADER");
  repeat("--registry-ca", flags.ca_file);
  repeat("--registry-cert", flags.certificate_file);
  repeat("--registry-key", flags.key_file);
}

}  // namespace ep::source

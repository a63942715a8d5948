#include "connect/kafka/causes.hpp"

namespace ep::kafka {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

bool is_refusal(Error error) {
  return error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
         error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED ||
         error == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
}

// Read and Write each imply Describe, so they are what to ask for whichever request was refused.
std::string_view missing_permission(Error error, bool is_producer) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return is_producer ? "Write on the topic, or Create if that does not exist" : "Read on the topic";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED: return "Read on the group";
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED: return "Write on the transactional id";
    // That is the answer to an idempotent producer that may write to no topic at all.
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return is_producer ? "Write on the topic, or before Kafka 2.8 IdempotentWrite on the cluster" : "";
    default: return {};
  }
}

std::string_view without_statistics(std::string_view cause) {
  return cause.substr(0, cause.rfind(" (after "));
}

bool is_broken_connection(std::string_view cause) { return contains(cause, "transport failure"); }

bool is_rejection(std::string_view cause) {
  if (is_broken_connection(cause)) return false;
  return contains(cause, "SASL authentication error") || contains(cause, "mechanism handshake failed") ||
         contains(cause, "certificate verify failed") || contains(cause, "alert certificate") ||
         contains(cause, "alert bad certificate");
}

bool is_silence(Error error) {
  return error == RD_KAFKA_RESP_ERR__TIMED_OUT || error == RD_KAFKA_RESP_ERR__TRANSPORT ||
         error == RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE || error == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT ||
         error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || error == RD_KAFKA_RESP_ERR__WAIT_COORD;
}

std::string_view hint_for(std::string_view cause) {
  if (contains(cause, "certificate verify failed")) {
    return "\n  The certificate must name the broker's host, and come from the CA in -X "
           "ssl.ca.location=FILE.";
  }
  if (contains(cause, "certificate required") || contains(cause, "bad certificate")) {
    return "\n  The broker wants a client certificate that it trusts: see -X ssl.certificate.location and "
           "ssl.key.location.";
  }
  if (contains(cause, "Disconnected") || contains(cause, "SSL transport error") ||
      contains(cause, "reset by peer")) {
    return "\n  A broker hangs up if it wants TLS or SASL and gets none, or the reverse: check -X "
           "security.protocol.";
  }
  return {};
}

}  // namespace ep::kafka

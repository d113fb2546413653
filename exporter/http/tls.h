#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "base/result.h"
#include "exporter/http/web_config.h"

namespace wavemeter::http {

// A checked certificate, its key and the policy for clients. Immutable.
class TlsContext {
 public:
  static Result<TlsContext> create(const TlsConfig& config);

  // Moves a connection whose ClientHello has just arrived onto this context, which it then keeps alive.
  bool adopt(SSL* connection) const;

  double certificate_expiry() const { return expiry_; }  // in Unix time

 private:
  std::shared_ptr<SSL_CTX> context_;
  std::string curves_;
  double expiry_ = 0;
};

// A context with no certificate, for connections to start in. `on_hello` must have each adopted. The caller owns it.
SSL_CTX* new_entry_context(int (*on_hello)(SSL* connection, int* alert, void* argument), void* argument);

// OpenSSL's name of a TLS 1.2 cipher suite that is safe to offer, by its IANA name; empty for any other.
std::string cipher_for(const std::string& iana_name);

}  // namespace wavemeter::http

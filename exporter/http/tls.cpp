#include "exporter/http/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <ctime>
#include <vector>

namespace wavemeter::http {
namespace {

constexpr const char* kDefaultCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

template <typename T, auto Free>
struct Freeing {
  void operator()(T* object) const { Free(object); }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, Freeing<T, Free>>;
using Certificate = Owned<X509, X509_free>;

Failure fail_openssl(std::string_view what) {
  const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return fail("{}: {}", what, reason != nullptr ? reason : "unknown error");
}

Owned<BIO, BIO_free> reader_of(const Pem& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size())));
}

// Without this, OpenSSL would ask on the terminal.
int no_passphrase(char*, int, int, void*) { return -1; }

Result<std::vector<Certificate>> read_certificates(const Pem& pem) {
  ERR_clear_error();
  const auto reader = reader_of(pem);
  std::vector<Certificate> certificates;
  while (Certificate next{PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)}) {
    certificates.push_back(std::move(next));
  }
  if (!pem.text.empty() && ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return fail_openssl(pem.origin + " holds a damaged certificate");
  }
  ERR_clear_error();
  if (certificates.empty()) return fail("{} holds no certificate in PEM form", pem.origin);
  return certificates;
}

Result<> use_identity(SSL_CTX* context, const TlsConfig& config) {
  const auto chain = read_certificates(config.certificate);
  if (!chain) return Failure(chain.error());
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(reader_of(config.key).get(), nullptr, no_passphrase, nullptr));
  const bool matches = key && X509_check_private_key(chain->front().get(), key.get()) == 1;
  ERR_clear_error();
  if (!key) return fail("{} holds no private key in PEM form, or one that needs a passphrase", config.key.origin);
  if (!matches) {
    return fail("the key in {} does not match the certificate in {}", config.key.origin, config.certificate.origin);
  }
  bool used = SSL_CTX_use_cert_and_key(context, chain->front().get(), key.get(), nullptr, 1) == 1;
  for (size_t i = 1; used && i < chain->size(); ++i) used = SSL_CTX_add1_chain_cert(context, (*chain)[i].get()) == 1;
  if (!used) return fail_openssl("cannot use " + config.certificate.origin);
  return {};
}

// Trusts these alone, never the system's authorities.
Result<> trust(SSL_CTX* context, const Pem& pem) {
  const auto authorities = read_certificates(pem);
  if (!authorities) return Failure(authorities.error());
  X509_STORE* const store = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // as in Go, an intermediate may be the anchor
  for (const Certificate& authority : *authorities) {
    if (X509_STORE_add_cert(store, authority.get()) != 1 || SSL_CTX_add_client_CA(context, authority.get()) != 1) {
      return fail_openssl("cannot trust " + pem.origin);
    }
  }
  return {};
}

bool has_san(X509* certificate, const std::string& wanted) {
  if (X509_check_ip_asc(certificate, wanted.c_str(), 0) == 1) return true;
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* const name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type != GEN_DNS && name->type != GEN_EMAIL && name->type != GEN_URI) continue;
    const std::string_view text(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.ia5)),
                                static_cast<size_t>(ASN1_STRING_length(name->d.ia5)));
    if (text == wanted) return true;
  }
  return false;
}

struct ClientPolicy {
  bool verify = false;
  std::vector<std::string> allowed_sans;
};

int check_client(X509_STORE_CTX* chain, void* argument) {
  const auto& policy = *static_cast<const ClientPolicy*>(argument);
  if (policy.verify && X509_verify_cert(chain) != 1) return 0;
  const auto is_named = [&](const std::string& san) { return has_san(X509_STORE_CTX_get0_cert(chain), san); };
  if (policy.allowed_sans.empty() || std::ranges::any_of(policy.allowed_sans, is_named)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

// The context owns the policy, because a handshake may outlast the TlsContext.
Result<> use_client_policy(SSL_CTX* context, const TlsConfig& config) {
  static const int slot = SSL_CTX_get_ex_new_index(
      0, nullptr, nullptr, nullptr,
      [](void*, void* policy, CRYPTO_EX_DATA*, int, long, void*) { delete static_cast<ClientPolicy*>(policy); });
  const ClientAuth auth = config.client_auth;
  if (auth == ClientAuth::kNone) return {};
  const bool required = auth == ClientAuth::kRequireAny || auth == ClientAuth::kRequireAndVerify;
  const bool verified = config.verifies_clients();
  auto policy = std::make_unique<ClientPolicy>(ClientPolicy{verified, config.allowed_sans});
  if (SSL_CTX_set_ex_data(context, slot, policy.get()) != 1) return fail_openssl("cannot set up TLS");
  SSL_CTX_set_cert_verify_callback(context, check_client, policy.release());
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
  return verified ? trust(context, config.client_ca) : Result<>{};
}

Result<> use_protocol(SSL_CTX* context, const TlsConfig& config) {
  const auto number = [](TlsVersion version) {
    return version == TlsVersion::kTls12 ? TLS1_2_VERSION : TLS1_3_VERSION;
  };
  if (config.prefer_server_ciphers) SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  if (SSL_CTX_set_min_proto_version(context, number(config.min_version)) != 1 ||
      SSL_CTX_set_max_proto_version(context, number(config.max_version)) != 1 ||
      SSL_CTX_set_cipher_list(context, config.ciphers.empty() ? kDefaultCiphers : config.ciphers.c_str()) != 1 ||
      (!config.curves.empty() && SSL_CTX_set1_groups_list(context, config.curves.c_str()) != 1)) {
    return fail_openssl("OpenSSL refuses the versions, cipher_suites or curve_preferences");
  }
  return {};
}

}  // namespace

Result<TlsContext> TlsContext::create(const TlsConfig& config) {
  TlsContext tls;
  tls.context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = tls.context_.get();
  if (context == nullptr) return fail_openssl("cannot set up TLS");
  for (const auto step : {use_protocol, use_identity, use_client_policy}) {
    if (const auto done = step(context, config); !done) return Failure(done.error());
  }
  std::tm expiry{};
  ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(context)), &expiry);
  tls.expiry_ = static_cast<double>(::timegm(&expiry));
  tls.curves_ = config.curves;
  return tls;
}

// SSL_set_SSL_CTX switches the certificate, the ciphers and the trust. The rest was copied at SSL_new.
bool TlsContext::adopt(SSL* connection) const {
  SSL_CTX* const context = context_.get();
  SSL_set_verify(connection, SSL_CTX_get_verify_mode(context), nullptr);
  SSL_set_options(connection, SSL_CTX_get_options(context));
  return SSL_set_SSL_CTX(connection, context) != nullptr &&
         SSL_set_min_proto_version(connection, SSL_CTX_get_min_proto_version(context)) == 1 &&
         SSL_set_max_proto_version(connection, SSL_CTX_get_max_proto_version(context)) == 1 &&
         (curves_.empty() || SSL_set1_groups_list(connection, curves_.c_str()) == 1);
}

SSL_CTX* new_entry_context(int (*on_hello)(SSL*, int*, void*), void* argument) {
  SSL_CTX* const context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return nullptr;
  SSL_CTX_set_client_hello_cb(context, on_hello, argument);
  // A resumed session would skip the checks of a newer policy.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  return context;
}

std::string cipher_for(const std::string& iana_name) {
  const bool forward_secret = iana_name.starts_with("TLS_ECDHE_RSA_") || iana_name.starts_with("TLS_ECDHE_ECDSA_");
  const bool strong =
      iana_name.find("_WITH_AES_") != std::string::npos || iana_name.find("_WITH_CHACHA20_") != std::string::npos;
  const std::string name = OPENSSL_cipher_name(iana_name.c_str());
  return forward_secret && strong && name != "(NONE)" ? name : "";
}

}  // namespace wavemeter::http

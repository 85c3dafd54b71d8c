#include "journal/decision_id.h"

#include <endian.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "absl/strings/escaping.h"
#include "base/big_endian.h"
#include "lede/random.h"

namespace lede {
namespace {

using Block = std::array<uint64_t, 2>;

void Require(int openssl_result) {
  if (openssl_result != 1) throw std::runtime_error("OpenSSL cannot provide AES or random bytes");
}

template <bool kEncrypt>
Block Cipher(const std::string& key, const Block& input) {
  // Setting up a context costs far more than a block, and one cannot be shared between threads.
  thread_local const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(
      EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  thread_local std::string context_key;
  if (context_key != key) {
    Require(EVP_CipherInit_ex(context.get(), EVP_aes_128_ecb(), nullptr,
                              reinterpret_cast<const uint8_t*>(key.data()), nullptr, kEncrypt));
    Require(EVP_CIPHER_CTX_set_padding(context.get(), 0));
    context_key = key;
  }
  Block output;
  int size = 0;
  Require(EVP_CipherUpdate(context.get(), reinterpret_cast<uint8_t*>(output.data()), &size,
                           reinterpret_cast<const uint8_t*>(input.data()), sizeof input));
  return output;
}

}  // namespace

std::string DecisionIds::NewKey(std::optional<uint64_t> seed) {
  if (seed) return ToBigEndian(Random(*seed, 0).Next()) + ToBigEndian(Random(*seed, 1).Next());
  std::string key(kKeyBytes, 0);
  Require(RAND_bytes(reinterpret_cast<uint8_t*>(key.data()), kKeyBytes));
  return key;
}

void DecisionIds::Encode(DecisionRef reference, std::string& id) const {
  const Block block = Cipher<true>(key_, {htobe64(reference.position), htobe64(reference.stamp)});
  absl::WebSafeBase64Escape({reinterpret_cast<const char*>(block.data()), sizeof block}, &id);
}

std::optional<DecisionRef> DecisionIds::Decode(absl::string_view id) const {
  constexpr size_t kIdLength = 22;
  thread_local std::string bytes;
  Block block;
  if (id.size() != kIdLength || !absl::WebSafeBase64Unescape(id, &bytes) ||
      bytes.size() != sizeof block) {
    return std::nullopt;
  }
  // The last character has four spare bits, which Encode leaves at zero.
  if (absl::string_view("AQgw").find(id.back()) == absl::string_view::npos) return std::nullopt;
  std::memcpy(block.data(), bytes.data(), sizeof block);
  block = Cipher<false>(key_, block);
  const uint64_t stamp = be64toh(block[1]);
  if (stamp > UINT16_MAX) return std::nullopt;
  return DecisionRef{be64toh(block[0]), static_cast<uint16_t>(stamp)};
}

}  // namespace lede

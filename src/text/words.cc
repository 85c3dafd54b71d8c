#include "text/words.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>

#include <memory>
#include <stdexcept>

namespace lede {

namespace {

icu::UnicodeString Folded(absl::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* folding = icu::Normalizer2::getNFKCCasefoldInstance(error);
  if (!folding) throw std::runtime_error("ICU's data is missing");
  return folding->normalize(
      icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())}), error);
}

}  // namespace

std::string Fold(absl::string_view text) {
  std::string folded;
  Folded(text).toUTF8String(folded);
  return folded;
}

std::vector<std::string> SplitIntoWords(absl::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), error));
  if (!breaks) throw std::runtime_error("ICU's data is missing");
  const icu::UnicodeString folded = Folded(text);
  breaks->setText(folded);
  std::vector<std::string> words;
  for (int32_t start = 0, end = 0; (end = breaks->next()) != breaks->DONE; start = end) {
    if (breaks->getRuleStatus() < UBRK_WORD_NONE_LIMIT) continue;
    folded.tempSubStringBetween(start, end).toUTF8String(words.emplace_back());
  }
  return words;
}

}  // namespace lede

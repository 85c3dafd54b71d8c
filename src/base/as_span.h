#pragma once

#include <span>

#include "google/protobuf/repeated_field.h"

namespace lede {

template <typename Number>
std::span<const Number> AsSpan(const google::protobuf::RepeatedField<Number>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

}  // namespace lede

#pragma once

#include <Eigen/Core>

#include "google/protobuf/repeated_field.h"

// Between Eigen's arrays and the repeated fields of stored messages.
namespace lede {

template <typename Number>
auto Load(const google::protobuf::RepeatedField<Number>& field) {
  return Eigen::Vector<Number, Eigen::Dynamic>::Map(field.data(), field.size());
}

template <typename Number>
void Store(const auto& array, google::protobuf::RepeatedField<Number>* field) {
  field->Assign(array.data(), array.data() + array.size());
}

}  // namespace lede

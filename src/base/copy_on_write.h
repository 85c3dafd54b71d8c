#pragma once

#include <memory>

namespace lede {

// A value that one thread edits and hands out as immutable. It is copied only when edited after
// having been handed out.
template <typename T>
class CopyOnWrite {
 public:
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

  T& Edit() {
    if (shared_) value_ = std::make_shared<T>(*value_);
    shared_ = false;
    return *value_;
  }

  std::shared_ptr<const T> Share() {
    shared_ = true;
    return value_;
  }

 private:
  std::shared_ptr<T> value_ = std::make_shared<T>();
  bool shared_ = false;
};

}  // namespace lede

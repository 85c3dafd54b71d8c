#pragma once

#include <atomic>
#include <memory>

namespace lede {

// A value whose copies share it until one is edited. One thread edits; others may hold copies.
template <typename T>
class CopyOnWrite {
 public:
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

  T& Edit() {
    if (value_.use_count() > 1) value_ = std::make_shared<T>(*value_);
    // Orders the edit after the reads of a thread that has just let go.
    std::atomic_thread_fence(std::memory_order_acquire);
    return *value_;
  }

  std::shared_ptr<const T> Share() const { return value_; }

 private:
  std::shared_ptr<T> value_ = std::make_shared<T>();
};

}  // namespace lede

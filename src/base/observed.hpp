#pragma once

#include <optional>
#include <string>
#include <utility>

namespace cuwhy {

// The result of looking for a value: known, absent, or unknown because cuwhy could not look.
// No rule may treat unknown as absent.
template <typename T>
class Observed {
 public:
  Observed() = default;  // unknown, because nothing looked for the value
  Observed(T value) : value_(std::move(value)) {}

  static Observed absent() {
    Observed result;
    result.absent_ = true;
    return result;
  }

  static Observed unknown(const std::string& reason) {
    Observed result;
    result.reason_ = reason;
    return result;
  }

  [[nodiscard]] bool known() const { return value_.has_value(); }
  [[nodiscard]] bool is_absent() const { return absent_; }
  [[nodiscard]] bool is_unknown() const { return !known() && !absent_; }
  [[nodiscard]] bool is(const T& expected) const { return value_ == expected; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

  const T& operator*() const { return value_.value(); }
  const T* operator->() const { return &value_.value(); }
  [[nodiscard]] T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }

  // Converts a known value. Absent stays absent, and unknown keeps its reason.
  template <typename Convert>
  [[nodiscard]] auto map(Convert convert) const {
    using Converted = Observed<decltype(convert(**this))>;
    if (known()) return Converted(convert(**this));
    return absent_ ? Converted::absent() : Converted::unknown(reason_);
  }

 private:
  std::optional<T> value_;
  bool absent_ = false;
  std::string reason_;
};

}  // namespace cuwhy

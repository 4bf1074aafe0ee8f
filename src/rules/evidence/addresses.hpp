// What a bad address is, among the program's buffers.
#pragma once

#include "triage/symptom.hpp"

namespace cuwhy {

enum class AddressKind { Null, Freed, Inside, Host, PastEnd, BeforeStart, Wild };

struct AddressStory {
  AddressKind kind = AddressKind::Wild;
  std::vector<Evidence> evidence;
};

AddressStory explain_address(const BadAccess& access);

}  // namespace cuwhy

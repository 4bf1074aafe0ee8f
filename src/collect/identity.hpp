// Who and where cuwhy is.
#pragma once

#include "facts/facts.hpp"
#include "host/host.hpp"

namespace cuwhy {

Identity read_identity(const Host& host);

}  // namespace cuwhy

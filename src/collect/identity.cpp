#include "collect/identity.hpp"

#include "base/path.hpp"
#include "knowledge/launchers.hpp"

namespace cuwhy {

Identity read_identity(const Host& host) {
  const Account account = host.account();
  return {account.user,
          account.home,
          account.host,
          host.is_windows(),
          rank_in_job(host.environment()),
          file_name(variable(host.environment(), "SHELL").value_or(""))};
}

}  // namespace cuwhy

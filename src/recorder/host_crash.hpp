#pragma once

namespace cuwhy::recorder {

// Notes a crash on a GPU address, unless the program handles SIGSEGV itself. The process then dies as it would have.
void watch_for_crashes();

}  // namespace cuwhy::recorder

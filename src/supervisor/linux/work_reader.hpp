// Turns a record's events and fault details into facts.
#pragma once

#include "supervisor/linux/record_reader.hpp"
#include "supervisor/linux/running_work.hpp"

namespace cuwhy {

// Gives the counters as the recorder read them at the first sticky error.
ChannelCounters counters_at_fault(const wire::Process& record);
// Reads the counters out of the living process.
ChannelCounters counters_now(const wire::Process& record);

UnfinishedWork read_unfinished_work(const RecordReader& reader, const wire::Process& record,
                                    const ChannelCounters& counters);

void read_fault_details(const RecordReader& reader, const wire::Fault& fault, Process& process);

}  // namespace cuwhy

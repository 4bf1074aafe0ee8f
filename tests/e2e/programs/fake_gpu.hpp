// The parts of the fake driver that imitate what the real one does not document.
#pragma once

// Gives the launch a ticket, if the stream is from cuStreamCreate. Nothing starts behind a kernel that is stuck.
void count_launch(void* stream, bool is_behind_stuck_kernel);

// Asks the kernel module for the fault's details, as the driver does when it notices one.
void query_fault();

void print_assertion(const char* kernel);

#pragma once

#include <string>

namespace softroot {

// Bytes this process may use: physical memory, or less under a container or address-space limit.
double memory_limit();

// Throws TooLarge with "<job> needs 12 GB of memory, but only 8 GB is available. <alternative>".
void require_memory(double bytes, const std::string& job, const std::string& alternative);

}  // namespace softroot

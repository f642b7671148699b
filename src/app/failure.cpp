#include "app/failure.hpp"

#include <cstdio>
#include <new>

namespace kikudex {

Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), exit_bad_input};
  } catch (const std::bad_alloc&) {
    return {"memory ran out; lower compute.memory_gib or compute.threads"};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

void print_error(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message.c_str());
}

}  // namespace kikudex

// Clocks the core, with its byte stream on standard input and output. Ends when the input does.
#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

#include "Vtop.h"

namespace {
constexpr int kCyclesBetweenPolls = 256;
constexpr int kBusyRoundsPerPoll = 16;
// Longer than any request takes to reach `serving`, or any reply to leave after it.
constexpr int kQuietCycles = 64;

bool send(std::vector<uint8_t>& bytes) {
  for (size_t sent = 0; sent < bytes.size();) {
    ssize_t count = write(STDOUT_FILENO, bytes.data() + sent, bytes.size() - sent);
    if (count <= 0) return false;
    sent += count;
  }
  bytes.clear();
  return true;
}
}  // namespace

int main() {
  Vtop top;
  uint8_t input[4096];
  ssize_t received = 0, taken = 0;
  std::vector<uint8_t> output;
  int quiet = 0;
  top.rst = 0;
  top.tx___05Fready = 1;

  for (unsigned round = 0;; round++) {
    for (int cycle = 0; cycle < kCyclesBetweenPolls; cycle++) {
      top.rx___05Fvalid = taken < received;
      if (top.rx___05Fvalid) top.rx___05Fpayload = input[taken++];
      top.clk = 0;
      top.eval();
      top.clk = 1;
      top.eval();
      if (top.tx___05Fvalid) output.push_back(top.tx___05Fpayload);
      bool active = top.rx___05Fvalid || top.tx___05Fvalid || top.running || top.serving;
      quiet = active ? 0 : quiet + 1;
    }
    if (!top.serving && !send(output)) return 0;

    bool idle = quiet >= kQuietCycles;
    if (taken < received || !(idle || round % kBusyRoundsPerPoll == 0)) continue;
    pollfd waiting = {STDIN_FILENO, POLLIN, 0};
    if (poll(&waiting, 1, idle ? -1 : 0) > 0) {
      taken = 0;
      received = read(STDIN_FILENO, input, sizeof input);
      if (received <= 0) return 0;
    }
  }
}

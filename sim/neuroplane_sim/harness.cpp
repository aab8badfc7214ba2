// Clocks the core, with its byte stream on standard input and output. Ends when the input does.
// If it was compiled to trace, its arguments are a file and a number of cycles.
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

namespace {
constexpr int kCyclesBetweenPolls = 256;
constexpr int kBusyRoundsPerPoll = 16;
// Longer than any request takes to reach `serving`, or any reply to leave after it.
constexpr int kQuietCycles = 64;
constexpr int kIdleMilliseconds = 100;

volatile sig_atomic_t stopped = 0;

#if VM_TRACE
// Runs and requests each have their own allowance, so that a long upload cannot use up both.
class Waves {
 public:
  Waves(Vtop& top, char** arguments) : top_(top) {
    left_[0] = left_[1] = std::strtoull(arguments[2], nullptr, 10);
    top.contextp()->traceEverOn(true);
    top.trace(&file_, 99);
    file_.open(arguments[1]);
  }
  ~Waves() { file_.close(); }

  void sample(bool idle) {
    if (!top_.clk) {
      uint64_t& left = left_[top_.running];
      recording_ = left && (!idle || top_.running || top_.rx___05Fvalid);
      left -= recording_;
    }
    if (recording_) file_.dump(nanoseconds_);
    nanoseconds_ += 5;
  }

 private:
  Vtop& top_;
  VerilatedFstC file_;
  uint64_t left_[2], nanoseconds_ = 0;
  bool recording_ = false;
};
#else
struct Waves {
  Waves(Vtop&, char**) {}
  void sample(bool) {}
};
#endif

bool send(std::vector<uint8_t>& bytes) {
  for (size_t sent = 0; sent < bytes.size() && !stopped;) {
    ssize_t count = write(STDOUT_FILENO, bytes.data() + sent, bytes.size() - sent);
    if (count <= 0) return false;
    sent += count;
  }
  bytes.clear();
  return true;
}
}  // namespace

int main(int, char** arguments) {
  // Without SA_RESTART, so that a write that waits for the host ends too.
  struct sigaction stop = {};
  stop.sa_handler = [](int) { stopped = 1; };
  sigaction(SIGTERM, &stop, nullptr);

  Vtop top("");
  Waves waves(top, arguments);
  uint8_t input[4096];
  ssize_t received = 0, taken = 0;
  std::vector<uint8_t> output;
  int quiet = 0;
  top.rst = 0;
  top.tx___05Fready = 1;

  for (unsigned round = 0; !stopped; round++) {
    for (int cycle = 0; cycle < kCyclesBetweenPolls; cycle++) {
      top.rx___05Fvalid = taken < received;
      if (top.rx___05Fvalid) top.rx___05Fpayload = input[taken++];
      top.clk = 0;
      top.eval();
      waves.sample(quiet >= kQuietCycles);
      top.clk = 1;
      top.eval();
      waves.sample(quiet >= kQuietCycles);
      if (top.tx___05Fvalid) output.push_back(top.tx___05Fpayload);
      bool active = top.rx___05Fvalid || top.tx___05Fvalid || top.running || top.serving;
      quiet = active ? 0 : quiet + 1;
    }
    if (!top.serving && !send(output)) return 0;

    bool idle = quiet >= kQuietCycles;
    if (taken < received || !(idle || round % kBusyRoundsPerPoll == 0)) continue;
    pollfd waiting = {STDIN_FILENO, POLLIN, 0};
    int ready;
    do {
      ready = poll(&waiting, 1, idle ? kIdleMilliseconds : 0);
    } while (!ready && idle && !stopped);
    if (ready > 0) {
      taken = 0;
      received = read(STDIN_FILENO, input, sizeof input);
      if (received <= 0) return 0;
    }
  }
}

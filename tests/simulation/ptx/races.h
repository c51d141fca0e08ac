// Finds two accesses to a byte, at least one of them a write, that nothing puts in order.
//
// A program's life is cut into intervals by its barriers. Accesses are ordered if one warp made
// both, if they lie in different intervals of one program, or if a release followed the first and
// an acquire followed that release. The last rule ignores addresses, so it errs towards silence.
//
// Triton has every warp load a tensor that is smaller than the program, and only one store it. So
// within a program, a read of global memory that races counts only if its warp goes on to write.
// The reverse order is left to the schedule, which reverses it again about half the time.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "instruction.h"

// Who touched a byte: the number of an interval, then six bits for the warp. 0 is nobody.
using Mark = u32;
constexpr Mark WARP_BITS = 63, SEVERAL_WARPS = 32, SEVERAL_PROGRAMS = 33;

constexpr auto MISSING_SHARED_BARRIER = "a missing barrier between warps, in shared memory";
constexpr auto MISSING_GLOBAL_BARRIER = "a missing barrier between warps, in global memory";

struct Shadow {
  Mark writer, reader;
};

// calloc maps pages only as they are touched, so a large buffer costs what the kernel uses of it.
using Shadows = std::unique_ptr<Shadow[], decltype(&free)>;
inline Shadows make_shadows(u64 bytes) {
  return {static_cast<Shadow*>(calloc(bytes + 1, sizeof(Shadow))), free};
}

// One program's place in the history.
struct Timeline {
  u32 program = 0, interval = 0;
  u64 acquired_at = 0;
  std::vector<u32> unreleased;
};

class History {
  struct Interval {
    u32 program;
    u64 released_at;
  };
  std::vector<Interval> intervals{{}};
  u64 clock = 0;

 public:
  void begin_interval(Timeline& timeline) {
    if (intervals.size() >> 26) throw Fault{"more barriers than the simulator can number"};
    timeline.unreleased.push_back(timeline.interval = intervals.size());
    intervals.push_back({timeline.program, 0});
  }

  void synchronise(Timeline& timeline, int flags) {
    if (flags & RELEASE) {
      clock++;
      for (u32 interval : timeline.unreleased) intervals[interval].released_at = clock;
      timeline.unreleased.clear();
    }
    if (flags & ACQUIRE) timeline.acquired_at = clock;
  }

  bool same_program(Mark mark, const Timeline& timeline) const {
    return intervals[mark >> 6].program == timeline.program;
  }

  bool released_to(Mark mark, const Timeline& timeline) const {
    u64 released_at = intervals[mark >> 6].released_at;
    return released_at && released_at <= timeline.acquired_at;
  }
};

// A warp that is about to touch memory.
struct Accessor {
  const History& history;
  const Timeline& timeline;
  Mark mark;
  bool shared;  // Marks of other programs in shared memory are left over from its previous user.
  u64& doubtful_read;  // the address of a read that is a fault if this warp writes anything

  bool is_sibling(Mark other) const { return other != mark && other >> 6 == timeline.interval; }

  void require_after(Mark earlier, u64 address) const {
    if (!earlier || earlier == mark) return;
    if ((earlier & WARP_BITS) == SEVERAL_PROGRAMS) {
      if (!timeline.acquired_at) throw Fault{"a race between programs", address};
    } else if (is_sibling(earlier)) {
      throw Fault{shared ? MISSING_SHARED_BARRIER : MISSING_GLOBAL_BARRIER, address};
    } else if (!shared && !history.same_program(earlier, timeline) &&
               !history.released_to(earlier, timeline)) {
      throw Fault{"a race between programs", address};
    }
  }

  void read(Shadow& shadow, u64 address) const {
    if (!shared && is_sibling(shadow.writer)) doubtful_read = address;
    else require_after(shadow.writer, address);
    Mark reader = shadow.reader;
    if (reader == mark || (reader & WARP_BITS) == SEVERAL_PROGRAMS) return;
    if (is_sibling(reader)) shadow.reader = (mark & ~WARP_BITS) | SEVERAL_WARPS;
    else if (!reader || shared || history.same_program(reader, timeline)) shadow.reader = mark;
    else shadow.reader = SEVERAL_PROGRAMS;
  }

  // Storing the value that is already there, as several warps often do, changes nothing.
  void write(Shadow& shadow, u64 address, bool same_value) const {
    if (doubtful_read) throw Fault{MISSING_GLOBAL_BARRIER, doubtful_read};
    if (!same_value) require_after(shadow.writer, address);
    if ((!same_value || !shadow.writer) && (shared || !is_sibling(shadow.reader)))
      require_after(shadow.reader, address);
    shadow.writer = mark;
  }
};

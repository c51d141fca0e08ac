// Runs a grid. Programs start in a shuffled order, and the warps of a few interleave at random.
#include <numeric>
#include <random>

#include "memory.h"

// The layouts of these three are repeated in library.py and kernel.py.
struct Buffer {
  u64 start, size, writable;
};

struct Launch {
  const Instruction* code;
  const u64* constants;  // the value of each of the first registers, in every lane
  const Buffer* buffers;
  u64 constant_count, register_count, buffer_count;
  u64 grid[3], warps, shared_bytes, seed, step_limit, in_order;
};

struct Outcome {
  Counts counts;
  const char* fault;
  u64 value, instruction, program;
};

namespace {

constexpr size_t RESIDENT_PROGRAMS = 3;
constexpr int LONGEST_TURN = 1024;
constexpr u8 JUNK = 0xA5;

// The first registers, in the order of SPECIAL in registers.py.
enum Special { THREAD, LANE, WARP, LANES_BELOW, PROGRAM_X, PROGRAM_Y, PROGRAM_Z };

// Lanes of a warp that are at the same instruction.
struct Group {
  i32 next;
  u32 lanes;
  bool waits_for_lanes;
};

struct Warp {
  std::unique_ptr<Register[]> registers;
  std::vector<Group> groups;  // empty once the warp has returned
  i32 barrier = NONE;
  u64 steps = 0, doubtful_read = 0;
};

struct Program {
  Timeline timeline;
  std::vector<Warp> warps;
  std::vector<u8> bytes;
  std::vector<Shadow> shadows;
  std::vector<Region> shared;
  size_t running = 0, waiting = 0;
};

class Machine {
  const Launch& launch;
  Outcome& outcome;
  std::minstd_rand random;
  History history;
  std::vector<Region> global;
  std::vector<Shadows> shadows;

  // Arguments that overlap share their shadows, so a race through two views is still seen.
  void map_buffers() {
    for (u64 n = 0; n < launch.buffer_count; n++) {
      const Buffer& buffer = launch.buffers[n];
      global.push_back({buffer.start, buffer.size, reinterpret_cast<u8*>(buffer.start), nullptr});
    }
    std::vector<int> order(global.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return global[a].start < global[b].start; });
    for (size_t first = 0, last; first < order.size(); first = last) {
      u64 start = global[order[first]].start, stop = start + 1, writable = 0;
      for (last = first; last < order.size() && global[order[last]].start < stop; last++) {
        stop = std::max(stop, global[order[last]].start + global[order[last]].size);
        writable |= launch.buffers[order[last]].writable;
      }
      if (!writable) continue;
      shadows.push_back(make_shadows(stop - start));
      if (!shadows.back()) throw Fault{"a buffer too large for the simulator to watch", start};
      for (size_t n = first; n < last; n++)
        global[order[n]].shadows = shadows.back().get() + (global[order[n]].start - start);
    }
  }

  void allocate(Program& program) {
    program.bytes.resize(launch.shared_bytes);
    program.shadows.resize(launch.shared_bytes);
    program.shared = {{0, launch.shared_bytes, program.bytes.data(), program.shadows.data()}};
    program.warps.resize(launch.warps);
    for (u64 number = 0; number < launch.warps; number++) {
      Register* registers = new Register[launch.register_count];
      program.warps[number].registers.reset(registers);
      memset(registers, JUNK, launch.register_count * sizeof(Register));
      for (u64 n = 0; n < launch.constant_count; n++)
        std::fill_n(registers[n].lane, LANES, launch.constants[n]);
      for (int l = 0; l < LANES; l++) {
        registers[THREAD].lane[l] = number * LANES + l;
        registers[LANE].lane[l] = l;
        registers[WARP].lane[l] = number;
        registers[LANES_BELOW].lane[l] = low_bits(l);
      }
    }
  }

  void start(Program& program, u32 number) {
    program.timeline = {number};
    history.begin_interval(program.timeline);
    std::fill(program.bytes.begin(), program.bytes.end(), JUNK);
    program.running = launch.warps;
    const u64* grid = launch.grid;
    const u64 place[] = {number % grid[0], number / grid[0] % grid[1], number / grid[0] / grid[1]};
    for (Warp& warp : program.warps) {
      warp.groups = {{0, ALL_LANES, false}};
      warp.steps = warp.doubtful_read = 0;
      for (int axis = 0; axis < 3; axis++)
        std::fill_n(warp.registers[PROGRAM_X + axis].lane, LANES, place[axis]);
    }
  }

  static void join(Warp& warp, Group group) {
    if (!group.lanes) return;
    for (Group& other : warp.groups)
      if (other.next == group.next) {
        other = {group.next, other.lanes | group.lanes, false};
        return;
      }
    warp.groups.push_back(group);
  }

  // Running the lanes that are furthest behind brings a divergent warp together again.
  static Group take_group(Warp& warp) {
    auto chosen = std::min_element(warp.groups.begin(), warp.groups.end(), [](Group a, Group b) {
      return std::pair(a.waits_for_lanes, a.next) < std::pair(b.waits_for_lanes, b.next);
    });
    Group group = *chosen;
    if (group.waits_for_lanes) throw Fault{"lanes of a warp that wait at different instructions"};
    warp.groups.erase(chosen);
    return group;
  }

  void access(Program& program, u32 warp_number, Operands operands) {
    const int flags = operands.in.flags;
    Timeline& timeline = program.timeline;
    Accessor who{history, timeline, timeline.interval << 6 | warp_number, bool(flags & SHARED),
                 program.warps[warp_number].doubtful_read};
    history.synchronise(timeline, flags);
    if (operands.in.op != Op::fence)
      Access(operands, who, who.shared ? program.shared : global).run(outcome.counts);
  }

  void take_turn(Program& program, u32 warp_number) {
    Warp& warp = program.warps[warp_number];
    Register* registers = warp.registers.get();
    Group group = take_group(warp);
    u32 elsewhere = 0;
    for (Group other : warp.groups) elsewhere |= other.lanes;

    for (int left = elsewhere ? 1 : 1 + random() % LONGEST_TURN; left > 0; left--) {
      const Instruction& in = launch.code[outcome.instruction = group.next];
      if (elsewhere && in.members != NONE &&
          registers[in.members].lane[__builtin_ctz(group.lanes)] & elsewhere) {
        group.waits_for_lanes = true;
        break;
      }
      group.next++, warp.steps++;
      outcome.counts.instructions++;
      outcome.counts.weighted += in.weight;
      u32 lanes = group.lanes;
      if (in.guard != NONE) lanes &= registers[in.guard].lane[0] ^ -u32(in.guard_negated);
      if (!lanes) continue;

      const Operands operands{in, registers, lanes};
      if (in.op < Op::load) {
        compute(operands);
      } else if (in.op <= Op::fence) {
        access(program, warp_number, operands);
      } else if (in.op < Op::barrier) {
        exchange(operands);
      } else if (in.op == Op::barrier) {
        warp.barrier = group.next;
        program.waiting++;
        break;
      } else if (in.op == Op::fail) {
        throw Fault{"a device-side assertion", operands.source(0)[__builtin_ctz(lanes)]};
      } else if (in.op == Op::bra && lanes == group.lanes) {
        group.next = in.offset;
      } else {
        if (in.op == Op::bra) join(warp, {in.offset, lanes, false});
        group.lanes &= ~lanes;
        if (in.op == Op::ret)
          for (Group& other : warp.groups) other.waits_for_lanes = false;
        break;
      }
    }
    join(warp, group);
    if (warp.groups.empty()) program.running--;
    if (warp.steps > launch.step_limit) throw Fault{"a loop that does not end"};
  }

  void open_barrier(Program& program) {
    const i32 barrier = program.warps[0].barrier;
    for (Warp& warp : program.warps) {
      if (warp.barrier != barrier) throw Fault{"a barrier that some warps never reach"};
      warp.barrier = NONE;
    }
    program.waiting = 0;
    outcome.counts.barriers++;
    history.begin_interval(program.timeline);
  }

 public:
  Machine(const Launch& launch, Outcome& outcome)
      : launch(launch), outcome(outcome), random(launch.seed) {}

  void run() {
    map_buffers();
    std::vector<u32> pending(launch.grid[0] * launch.grid[1] * launch.grid[2]);
    std::iota(pending.rbegin(), pending.rend(), 0);
    if (!launch.in_order) std::shuffle(pending.begin(), pending.end(), random);
    std::vector<Program> resident(std::min(RESIDENT_PROGRAMS, pending.size()));
    for (Program& program : resident) allocate(program);

    while (!resident.empty()) {
      Program& program = resident[random() % resident.size()];
      if (!program.running && pending.empty()) {
        std::swap(program, resident.back());
        resident.pop_back();
        continue;
      }
      if (!program.running) {
        start(program, pending.back());
        pending.pop_back();
      }
      u32 number = random() % launch.warps;
      while (program.warps[number].groups.empty() || program.warps[number].barrier != NONE)
        number = (number + 1) % launch.warps;
      outcome.program = program.timeline.program;
      take_turn(program, number);
      if (program.waiting && program.waiting == program.running) open_barrier(program);
    }
  }
};

}  // namespace

#define NAME(name) #name " "
extern "C" const char* const operation_names = OPERATIONS(NAME);

extern "C" void run(const Launch* launch, Outcome* outcome) {
  try {
    Machine(*launch, *outcome).run();
  } catch (const Fault& fault) {
    outcome->fault = fault.kind;
    outcome->value = fault.value;
  }
}

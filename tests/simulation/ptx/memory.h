// Loads, stores and atomics, checked for bounds, alignment and races.
#pragma once

#include <cstring>

#include "arithmetic.h"
#include "races.h"

// The bytes of a pointer argument, or a program's shared memory.
struct Region {
  u64 start, size;
  u8* bytes;
  Shadow* shadows;  // null if nothing in the kernel can write here

  bool holds(u64 address, u64 width) const {
    return address - start < size && address - start + width <= size;
  }
};

struct Counts {
  u64 instructions, weighted, requests, lines, barriers, atomics;
};

// Calls `visit` with a value of the unsigned type of that width, which makes its copies inline.
template <class Visit>
inline void with_word(int bits, Visit visit) {
  bits == 8 ? visit(u8()) : bits == 16 ? visit(uint16_t()) : bits == 32 ? visit(u32()) : visit(u64());
}

class Access {
  const Operands o;
  const Accessor who;
  const std::vector<Region>& regions;
  const Region* region = nullptr;  // that of the previous lane, which is nearly always right

  u64 address_of(int lane) const {
    u64 address = o.source(0)[lane] + o.in.offset;
    return who.shared ? u32(address) : address;
  }

  // The place of an access within `region`.
  __attribute__((always_inline)) u64 locate(u64 address, u64 width) {
    if (!region || !region->holds(address, width)) region = &search(address, width);
    if (address & (width - 1)) throw Fault{"a misaligned access", address};
    return address - region->start;
  }

  const Region& search(u64 address, u64 width) const {
    for (size_t number = 0; number < regions.size(); number++)
      if (o.in.buffers >> number % 64 & 1 && regions[number].holds(address, width))
        return regions[number];
    throw Fault{who.shared ? "an access out of bounds, in shared memory" : "an access out of bounds",
                address};
  }

  bool is_watched() const { return region->shadows && !(o.in.flags & VOLATILE); }

  template <class Word>
  Word read(u64 place) const {
    if (is_watched()) {
      Shadow* shadows = region->shadows + place;
      Shadow first = shadows[0];
      who.read(shadows[0], region->start + place);
      for (u64 byte = 1; byte < sizeof(Word); byte++) {
        if (!memcmp(&shadows[byte], &first, sizeof first)) shadows[byte] = shadows[0];
        else who.read(shadows[byte], region->start + place);
      }
    }
    return peek<Word>(place);
  }

  template <class Word>
  void write(u64 place, Word value) const {
    if (is_watched()) {
      bool same_value = peek<Word>(place) == value;
      for (u64 byte = 0; byte < sizeof(Word); byte++)
        who.write(region->shadows[place + byte], region->start + place, same_value);
    }
    memcpy(region->bytes + place, &value, sizeof value);
  }

  template <class Word>
  Word peek(u64 place) const {
    Word value;
    memcpy(&value, region->bytes + place, sizeof value);
    return value;
  }

  // A word that holds some bytes of a buffer cannot fault, since it lies within their page.
  // The rest of it is junk. Only a buffer that is never written may be read so.
  u64 read_word(u64 address) {
    for (size_t number = 0; number < regions.size() && address % 8 == 0; number++) {
      const Region& each = regions[number];
      if (!(o.in.buffers >> number % 64 & 1) || each.shadows || each.holds(address, 8)) continue;
      u64 word = 0, found = 0;
      for (u64 byte = 0; byte < 8; byte++) {
        bool is_held = each.holds(address + byte, 1);
        word |= u64(is_held ? each.bytes[address + byte - each.start] : 0xA5) << 8 * byte;
        found += is_held;
      }
      if (found) return word;
    }
    return read<u64>(locate(address, 8));
  }

  template <class Word>
  void move_words() {
    const Instruction& in = o.in;
    const Type type(in.bits, in.is_signed);
    const int count = in.count;
    if (in.op == Op::load && !who.shared && sizeof(Word) == 8 && count == 1) {
      for_lanes(o.lanes, [&](int l) {
        u64 address = address_of(l);
        bool is_whole = region && region->holds(address, 8);
        o.target(0)[l] = is_whole ? read<u64>(locate(address, 8)) : read_word(address);
      });
    } else if (in.op == Op::load) {
      for_lanes(o.lanes, [&](int l) {
        u64 place = locate(address_of(l), count * sizeof(Word));
        for (int n = 0; n < count; n++)
          o.target(n)[l] = type.extend(read<Word>(place + n * sizeof(Word)));
      });
    } else if (in.op == Op::store) {
      for_lanes(o.lanes, [&](int l) {
        u64 place = locate(address_of(l), count * sizeof(Word));
        for (int n = 0; n < count; n++) write<Word>(place + n * sizeof(Word), o.source(1 + n)[l]);
      });
    } else {
      // The hardware promises no order among a warp's lanes, so they do not go in the obvious one.
      int turn = who.timeline.interval * 7 % LANES;
      for_lanes(o.lanes >> turn | o.lanes << (-turn & 31), [&](int rotated) {
        int l = (rotated + turn) % LANES;
        u64 place = locate(address_of(l), sizeof(Word));
        if (region->shadows) who.require_after(region->shadows[place].writer, address_of(l));
        Word old = peek<Word>(place);
        write<Word>(place, combine(Op(in.mode), type, old, o.source(1)[l], o.source(2)[l]));
        o.target(0)[l] = old;
      });
    }
  }

  // Eight lanes each give the address of a row of eight 16-bit elements, and each lane holds two.
  void move_matrices() {
    const Instruction& in = o.in;
    u64 rows[LANES];
    for (int l = 0; l < 8 * in.count; l++) rows[l] = locate(address_of(l), 16);
    for (int matrix = 0; matrix < in.count; matrix++)
      for (int l = 0; l < LANES; l++) {
        u64 pair = 0;
        for (int half = 0; half < 2; half++) {
          int row = l / 4, column = l % 4 * 2 + half;
          if (in.flags & TRANSPOSED) std::swap(row, column);
          u64 place = rows[8 * matrix + row] + 2 * column;
          if (in.op == Op::ldmatrix) pair |= u64(read<uint16_t>(place)) << 16 * half;
          else write<uint16_t>(place, o.source(1 + matrix)[l] >> 16 * half);
        }
        if (in.op == Op::ldmatrix) o.target(matrix)[l] = pair;
      }
  }

  int cache_lines() const {
    u64 seen[LANES], filter = 0;
    int count = 0;
    for_lanes(o.lanes, [&](int l) {
      u64 line = address_of(l) / 128, bit = 1ull << line % 64;
      if (filter & bit)
        for (int earlier = count; earlier--;)
          if (seen[earlier] == line) return;
      filter |= bit;
      seen[count++] = line;
    });
    return count;
  }

 public:
  Access(Operands o, Accessor who, const std::vector<Region>& regions)
      : o(o), who(who), regions(regions) {}

  void run(Counts& counts) {
    if (!who.shared) {
      counts.requests++;
      counts.lines += cache_lines();
      if (o.in.op == Op::atomic) counts.atomics += __builtin_popcount(o.lanes);
    }
    if (o.in.op == Op::ldmatrix || o.in.op == Op::stmatrix) return move_matrices();
    with_word(o.in.bits, [&](auto word) { move_words<decltype(word)>(); });
  }
};

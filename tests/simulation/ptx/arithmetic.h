// Instructions that touch only registers: those of one lane, and those that cross a warp.
#pragma once

#include "instruction.h"

// One instruction's view of a warp's registers. Only `lanes` are written.
struct Operands {
  const Instruction& in;
  Register* registers;
  u32 lanes;

  const u64* source(int number) const { return registers[in.sources[number]].lane; }
  u64* target(int number) const { return registers[in.targets[number]].lane; }

  template <class Compute>
  __attribute__((always_inline)) void set(Compute compute, int number = 0) const {
    u64* result = target(number);
    if (lanes != ALL_LANES) return for_lanes(lanes, [&](int l) { result[l] = compute(l); });
#pragma GCC ivdep
    for (int l = 0; l < LANES; l++) result[l] = compute(l);
  }

  void set_predicate(u32 value, int number = 0) const {
    *target(number) = (*target(number) & ~lanes) | (value & lanes);
  }
};

template <class Test>
__attribute__((always_inline)) inline u32 lanes_where(Test test) {
  u64 found = 0;
#pragma GCC unroll 1
  for (u64 l = 0; l < LANES; l++) found |= u64(test(l)) << l;
  return found;
}

inline u64 permute_bytes(u64 bytes, u64 selectors) {
  u64 result = 0;
  for (int place = 0; place < 4; place++, selectors >>= 4) {
    u8 byte = bytes >> 8 * (selectors & 7);
    result |= u64(selectors & 8 ? (byte & 128 ? 255 : 0) : byte) << 8 * place;
  }
  return result;
}

inline u64 reverse_bits(u64 value) {
  u64 result = 0;
  for (int bit = 0; bit < 64; bit++) result |= (value >> bit & 1) << (63 - bit);
  return result;
}

inline u64 shift_right(Type type, u64 value, u64 count) {
  u64 extended = type.extend(value), fill = -u64((value & type.sign) != 0);
  return (count < 64 ? (extended ^ fill) >> count : 0) ^ fill;
}

inline u64 divide(Type type, u64 a, u64 b) {
  a = type.extend(a), b = type.extend(b);
  if (b == 0) return ~0ull;  // A GPU does not trap, and masked lanes do divide by zero.
  return !type.sign ? a / b : b == ~0ull ? -a : u64(i64(a) / i64(b));
}

inline void compute(const Operands o) {
  const Instruction& in = o.in;
  const u64 *a = o.source(0), *b = o.source(1), *c = o.source(2);
  const int bits = in.bits, mode = in.mode;
  const Type type(bits, in.is_signed);
#define EACH(value) return o.set([=](int l) -> u64 { return value; })
  switch (in.op) {
    case Op::mov: EACH(a[l]);
    case Op::add: EACH(a[l] + b[l]);
    case Op::sub: EACH(a[l] - b[l]);
    case Op::mad_lo: EACH(a[l] * b[l] + c[l]);
    case Op::mad_wide: EACH(type.extend(a[l]) * type.extend(b[l]) + c[l]);
    case Op::mad_hi:
      if (type.sign) EACH((__int128(i64(type.extend(a[l]))) * i64(type.extend(b[l])) >> bits) + c[l]);
      EACH((__uint128_t(a[l] & type.mask) * (b[l] & type.mask) >> bits) + c[l]);
    case Op::div: EACH(divide(type, a[l], b[l]));
    case Op::rem: EACH(a[l] - divide(type, a[l], b[l]) * b[l]);
    case Op::min: EACH(type.min(a[l], b[l]));
    case Op::max: EACH(type.max(a[l], b[l]));
    case Op::abs: EACH(a[l] & type.sign ? -a[l] : a[l]);
    case Op::neg: EACH(-a[l]);
    case Op::bit_and: EACH(a[l] & b[l]);
    case Op::bit_or: EACH(a[l] | b[l]);
    case Op::bit_xor: EACH(a[l] ^ b[l]);
    case Op::bit_not: EACH(~a[l]);
    case Op::lop3: EACH(look_up(in.table, a[l], b[l], c[l]));
    case Op::shl: EACH((b[l] & ALL_LANES) < 64 ? a[l] << (b[l] & ALL_LANES) : 0);
    case Op::shr: EACH(shift_right(type, a[l], b[l] & ALL_LANES));
    case Op::shf:  // mode: 1 shifts left, and 2 clamps the count rather than wrapping it
      return o.set([=](int l) {
        u64 pair = b[l] << 32 | u32(a[l]), count = mode & 2 ? std::min(u32(c[l]), 32u) : c[l] & 31;
        return mode & 1 ? pair << count >> 32 : pair >> count;
      });
    case Op::bfe:
      return o.set([=](int l) -> u64 {
        int length = std::min<int>(u8(c[l]), 64);
        return length ? Type(length, type.sign).extend(shift_right(type, a[l], u8(b[l]))) : 0;
      });
    case Op::bfi:
      return o.set([=, lengths = o.source(3)](int l) {
        if (u8(c[l]) >= bits) return b[l];
        u64 field = low_bits(u8(lengths[l])) << u8(c[l]);
        return (b[l] & ~field) | (a[l] << u8(c[l]) & field);
      });
    case Op::prmt: EACH(permute_bytes(b[l] << 32 | u32(a[l]), c[l]));
    case Op::popc: EACH(__builtin_popcountll(a[l] & type.mask));
    case Op::clz: EACH(a[l] & type.mask ? __builtin_clzll(a[l] << (64 - bits)) : bits);
    case Op::brev: EACH(reverse_bits(a[l]) >> (64 - bits));
    case Op::bfind:  // mode: give the shift that would bring the bit to the top
      return o.set([=](int l) -> u64 {
        u64 value = (a[l] & type.sign ? ~a[l] : a[l]) & type.mask;
        if (!value) return ~0ull;
        return mode ? __builtin_clzll(value) - (64 - bits) : 63 - __builtin_clzll(value);
      });
    case Op::halves:
      EACH((combine(Op(mode), type, a[l], b[l]) & 0xffff) |
           combine(Op(mode), type, a[l] >> 16, b[l] >> 16) << 16);
    case Op::cvt: {  // mode: the result's bits, negated if it is signed
      const Type result(std::abs(mode), mode < 0);
      EACH(result.extend(type.extend(a[l])));
    }
    case Op::pack:
      return o.set([=](int l) {
        u64 whole = 0, width = bits / o.in.count;
        for (int part = 0; part < o.in.count; part++)
          whole |= (o.source(part)[l] & low_bits(width)) << width * part;
        return whole;
      });
    case Op::unpack:
      for (int part = 0; part < in.count; part++)
        o.set([=, shift = bits / in.count * part](int l) { return a[l] >> shift; }, part);
      return;
    case Op::selp: {
      const u64 chosen = *c;
      return o.set([=](u64 l) { return b[l] ^ ((a[l] ^ b[l]) & -(chosen >> l & 1)); });
    }
    case Op::setp: {  // mode: 0 tests equality, and 1 less-than; `table` does the rest
      u32 holds = mode ? lanes_where([=](int l) { return type.rank(a[l]) < type.rank(b[l]); })
                       : lanes_where([=](int l) { return ((a[l] ^ b[l]) & type.mask) == 0; });
      u32 other = *c;
      if (in.count == 2) o.set_predicate(look_up(in.table, ~holds, other, 0), 1);
      return o.set_predicate(look_up(in.table, holds, other, 0));
    }
    case Op::logic: return o.set_predicate(look_up(in.table, *a, *b, 0));
    default: throw Fault{"an instruction that the machine does not implement"};
  }
#undef EACH
}

enum Shuffle { UP, DOWN, BUTTERFLY, INDEXED };
enum Vote { ALL, ANY, UNIFORM, BALLOT };

inline void shuffle(const Operands o) {
  const Register values = o.registers[o.in.sources[0]];
  const u64 *b = o.source(1), *c = o.source(2);
  const int mode = o.in.mode;
  u32 in_range = 0;
  o.set([&](int l) {
    int step = b[l] & 31, segment = c[l] >> 8 & 31;
    int first = l & segment, bound = first | (c[l] & 31 & ~segment);
    int from = mode == UP     ? l - step
               : mode == DOWN ? l + step
               : mode == BUTTERFLY ? l ^ step
                                   : first | (step & ~segment);
    bool inside = mode == UP ? from >= bound : from <= bound;
    in_range |= u32(inside) << l;
    return values.lane[inside ? from : l];
  });
  if (o.in.count == 2) o.set_predicate(in_range, 1);
}

inline void exchange(const Operands o) {
  const Instruction& in = o.in;
  if (in.op == Op::shfl) return shuffle(o);
  const Register values = o.registers[in.sources[0]];
  const Type type(in.bits, in.is_signed);
  const int leader = __builtin_ctz(o.lanes);
  auto peers = [&](int l) {
    auto same = [&](int other) { return type.rank(values.lane[other]) == type.rank(values.lane[l]); };
    return lanes_where(same) & o.lanes;
  };
  switch (in.op) {
    case Op::vote: {
      u32 yes = look_up(in.table, values.lane[0], 0, 0) & o.lanes;
      if (in.mode == BALLOT) return o.set([=](int) { return yes; });
      bool all = yes == o.lanes;
      return o.set_predicate(-u32(in.mode == ALL ? all : in.mode == ANY ? yes != 0 : all || !yes));
    }
    case Op::match: {
      if (in.mode == ANY) return o.set(peers);
      bool all = peers(leader) == o.lanes;
      if (in.count == 2) o.set_predicate(-u32(all), 1);
      return o.set([&](int) { return all ? o.lanes : 0; });
    }
    case Op::redux: {
      u64 total = values.lane[leader];
      for_lanes(o.lanes & (o.lanes - 1),
                [&](int l) { total = combine(Op(in.mode), type, total, values.lane[l]); });
      return o.set([=](int) { return total; });
    }
    case Op::elect:
      o.set([=](int) { return leader; });
      return o.set_predicate(1u << leader, 1);
    case Op::activemask: return o.set([&](int) { return o.lanes; });
    default: return;  // warp_barrier: arriving together is all that it asks
  }
}

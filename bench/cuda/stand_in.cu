// A stand-in for cuDF's string sort and gather, for machines that have nvcc but no cuDF.
//
// Every entry point returns a cudaError_t and follows CUB's convention: called with no scratch, it
// only reports the size that it needs. A host call runs the same functors in a loop, so that they
// and the Python binding are tested without a GPU.

#include <algorithm>
#include <cstdint>
#include <numeric>

#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

// The first argument of every entry point. stand_in.py mirrors it.
struct Column {
  const void* offsets;
  const uint8_t* data;
  cudaStream_t stream;
  bool wide_offsets;
  bool on_host;

  __host__ __device__ int64_t start(int32_t row) const {
    return wide_offsets ? static_cast<const int64_t*>(offsets)[row]
                        : static_cast<const int32_t*>(offsets)[row];
  }
  __host__ __device__ int32_t length(int32_t row) const { return start(row + 1) - start(row); }
};

namespace {

// libcudf changes from its own kernel to CUB's batched copy at this size.
constexpr int32_t kBatchedCopyRows = 524288;
constexpr int32_t kBlockRows = 32;
constexpr int32_t kBlockThreads = 128;

struct BytesLess {
  Column column;
  __host__ __device__ bool operator()(int32_t left, int32_t right) const {
    const uint8_t* left_bytes = column.data + column.start(left);
    const uint8_t* right_bytes = column.data + column.start(right);
    const int32_t left_length = column.length(left), right_length = column.length(right);
    for (int32_t at = 0; at < left_length && at < right_length; ++at) {
      if (left_bytes[at] != right_bytes[at]) return left_bytes[at] < right_bytes[at];
    }
    return left_length < right_length;
  }
};

// The length of output row i. One zero follows, so that an exclusive scan ends with the total.
template <typename Size>
struct LengthOf {
  Column column;
  const int32_t* positions;
  int32_t rows;
  __host__ __device__ Size operator()(int32_t row) const {
    return row < rows ? column.length(positions[row]) : 0;
  }
};

struct SourceOf {
  Column column;
  const int32_t* positions;
  __host__ __device__ const uint8_t* operator()(int32_t row) const {
    return column.data + column.start(positions[row]);
  }
};

struct TargetOf {
  uint8_t* data;
  const int64_t* offsets;
  __host__ __device__ uint8_t* operator()(int32_t row) const { return data + offsets[row]; }
};

template <typename Function>
auto for_each_row(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int32_t>(0), function);
}

// Copies one output byte, whose row is found by binary search among rows [first, last).
__host__ __device__ void copy_byte(SourceOf source, TargetOf target, int32_t first, int32_t last,
                                   int64_t place) {
  while (last - first > 1) {
    const int32_t middle = first + (last - first) / 2;
    (target.offsets[middle] <= place ? first : last) = middle;
  }
  target.data[place] = source(first)[place - target.offsets[first]];
}

__global__ void copy_bytes(SourceOf source, TargetOf target, int32_t rows) {
  const int32_t first = blockIdx.x * kBlockRows, last = min(first + kBlockRows, rows);
  for (int64_t place = target.offsets[first] + threadIdx.x; place < target.offsets[last];
       place += kBlockThreads) {
    copy_byte(source, target, first, last, place);
  }
}

}  // namespace

extern "C" {

int stable_order(const Column* column, void* scratch, size_t* scratch_bytes, int32_t rows,
                 int32_t* order) {
  const BytesLess less{*column};
  if (!column->on_host) {
    return cub::DeviceMergeSort::StableSortKeysCopy(scratch, *scratch_bytes,
                                                    thrust::counting_iterator<int32_t>(0), order,
                                                    rows, less, column->stream);
  }
  if (scratch) {
    std::iota(order, order + rows, 0);
    std::stable_sort(order, order + rows, less);
  }
  return cudaSuccess;
}

int gather_offsets(const Column* column, void* scratch, size_t* scratch_bytes, int32_t rows,
                   const int32_t* positions, int64_t* offsets) {
  const LengthOf<int64_t> length{*column, positions, rows};
  if (!column->on_host) {
    return cub::DeviceScan::ExclusiveSum(scratch, *scratch_bytes, for_each_row(length), offsets,
                                         rows + 1, column->stream);
  }
  if (scratch) {
    offsets[0] = 0;
    for (int32_t row = 0; row < rows; ++row) offsets[row + 1] = offsets[row] + length(row);
  }
  return cudaSuccess;
}

int gather_bytes(const Column* column, void* scratch, size_t* scratch_bytes, int32_t rows,
                 const int32_t* positions, const int64_t* offsets, uint8_t* data) {
  const SourceOf source{*column, positions};
  const TargetOf target{data, offsets};
  if (!column->on_host && rows >= kBatchedCopyRows) {
    const LengthOf<uint32_t> length{*column, positions, rows};
    return cub::DeviceMemcpy::Batched(scratch, *scratch_bytes, for_each_row(source),
                                      for_each_row(target), for_each_row(length), rows,
                                      column->stream);
  }
  if (!scratch) return cudaSuccess;
  if (column->on_host) {
    for (int64_t place = 0; place < offsets[rows]; ++place) {
      copy_byte(source, target, 0, rows, place);
    }
    return cudaSuccess;
  }
  const int32_t blocks = (rows + kBlockRows - 1) / kBlockRows;
  copy_bytes<<<blocks, kBlockThreads, 0, column->stream>>>(source, target, rows);
  return cudaGetLastError();
}

}  // extern "C"

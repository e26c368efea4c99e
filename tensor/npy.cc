#include "weft/tensor/npy.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "weft/support/file.h"
#include "weft/support/scanner.h"
#include "weft/support/status.h"
#include "weft/tensor/dtype_count.h"
#include "weft/tensor/strided.h"

namespace weft {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";

struct Header {
  DType dtype = DType::kF32;
  bool big_endian = false;
  bool fortran_order = false;
  Dims dims;
};

std::string TypeCode(DType dtype) {
  return absl::StrCat(std::string(1, KindOf(dtype)), SizeOf(dtype));
}

absl::Status ScanDType(Scanner& scanner, Header& header) {
  const std::optional<std::string> descr = scanner.Quoted();
  if (!descr || descr->empty()) return Unsupported("structured dtypes are not supported");
  header.big_endian = descr->front() == '>';
  for (int i = 0; i < kDTypeCount; ++i) {
    header.dtype = static_cast<DType>(i);
    if (absl::StrContains("<>|=", descr->front()) && descr->substr(1) == TypeCode(header.dtype)) {
      return absl::OkStatus();
    }
  }
  return Unsupported("dtype ", Quote(*descr), " is not supported; use bool, an integer or a float");
}

absl::Status ScanDims(Scanner& scanner, Dims& dims) {
  WEFT_RETURN_IF_ERROR(scanner.Expect("("));
  while (!scanner.Consume(")")) {
    if (!absl::SimpleAtoi(scanner.Digits(), &dims.emplace_back())) return Invalid("bad shape");
    scanner.Consume("L");  // Python 2's long.
    if (!scanner.Peek(")")) WEFT_RETURN_IF_ERROR(scanner.Expect(","));
  }
  return absl::OkStatus();
}

absl::StatusOr<Header> ParseHeader(absl::string_view text) {
  Scanner scanner(text);
  Header header;
  std::vector<std::string> missing = {"descr", "fortran_order", "shape"};
  WEFT_RETURN_IF_ERROR(scanner.Expect("{"));
  while (!scanner.Consume("}")) {
    const std::string key = scanner.Quoted().value_or("");
    if (std::erase(missing, key) == 0) return scanner.Error("unexpected key");
    WEFT_RETURN_IF_ERROR(scanner.Expect(":"));
    if (key == "descr") {
      WEFT_RETURN_IF_ERROR(ScanDType(scanner, header));
    } else if (key == "shape") {
      WEFT_RETURN_IF_ERROR(ScanDims(scanner, header.dims));
    } else {
      header.fortran_order = scanner.Consume("True");
      if (!header.fortran_order) WEFT_RETURN_IF_ERROR(scanner.Expect("False"));
    }
    scanner.Consume(",");
  }
  if (!missing.empty()) return Invalid("it lacks '", missing[0], "'");
  return header;
}

// A copy of `stored` in C order and the host's byte order.
absl::StatusOr<HostTensor> Normalise(const HostTensor& stored, const Header& header) {
  const Dims& dims = header.dims;
  WEFT_ASSIGN_OR_RETURN(HostTensor tensor, HostTensor::Zeros(header.dtype, dims));
  Dims strides = RowMajorStrides(header.fortran_order ? Dims(dims.rbegin(), dims.rend()) : dims);
  if (header.fortran_order) std::ranges::reverse(strides);
  StridedCopy(dims, stored, {0, strides}, tensor, {0, RowMajorStrides(dims)});
  const int64_t width = SizeOf(header.dtype);
  for (int64_t i = 0; header.big_endian && i < tensor.size(); ++i) {
    std::reverse(tensor.mutable_data() + i * width, tensor.mutable_data() + (i + 1) * width);
  }
  return tensor;
}

}  // namespace

bool LooksLikeNpy(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

absl::StatusOr<HostTensor> ParseNpy(const SharedBytes& file) {
  const absl::string_view bytes = file.view;
  if (!LooksLikeNpy(bytes)) return Invalid("not a .npy file");
  if (bytes.size() < 12) return Invalid("the .npy file is truncated");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) return Unsupported(".npy version ", version, " is not supported");
  const size_t start = version == 1 ? 10 : 12;
  size_t length = 0;
  std::memcpy(&length, bytes.data() + 8, start - 8);
  if (length > bytes.size() - start) return Invalid("the .npy file is truncated");
  WEFT_ASSIGN_OR_RETURN(const Header header,
                        Annotate(ParseHeader(bytes.substr(start, length)), ".npy header"));
  WEFT_ASSIGN_OR_RETURN(HostTensor stored,
                        Annotate(HostTensor::FromBytes(header.dtype, header.dims,
                                                       {bytes.substr(start + length), file.owner}),
                                 "the .npy file is truncated or damaged"));
  if (header.fortran_order || header.big_endian) return Normalise(stored, header);
  return stored;
}

absl::StatusOr<HostTensor> ReadNpy(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const SharedBytes file, ReadFile(path));
  return Annotate(ParseNpy(file), path);
}

absl::Status WriteNpy(const std::string& path, const HostTensor& tensor) {
  std::string header =
      absl::StrCat("{'descr': '", SizeOf(tensor.dtype()) == 1 ? "|" : "<", TypeCode(tensor.dtype()),
                   "', 'fortran_order': False, 'shape': (");
  for (const int64_t dim : tensor.dims()) absl::StrAppend(&header, dim, ", ");
  header += "), }";
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  const std::string prefix = {1, 0, static_cast<char>(header.size() % 256),
                              static_cast<char>(header.size() / 256)};
  return WriteFileAtomically(path, {kMagic, prefix, header, tensor.bytes()});
}

}  // namespace weft

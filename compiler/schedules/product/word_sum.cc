#include "weft/compiler/schedules/product/word_sum.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "weft/compiler/codegen/prefetch.h"
#include "weft/compiler/codegen/scratch.h"
#include "weft/compiler/schedules/loops.h"
#include "weft/compiler/schedules/product/byte_rows.h"
#include "weft/compiler/schedules/product/private_sum.h"
#include "weft/ir/op_kind.h"

namespace weft::compiler {
namespace {

using ir::Op;

// How far ahead a processor fetches the weights that one row passes over, in bytes.
constexpr int64_t kAhead = 4096;

struct Words {
  int64_t fields() const { return 32 / bits; }  // Of a word.

  ir::NodeId dequantise = 0;
  int64_t bits = 4;
  int64_t block = 0;
  int64_t blocks = 0;
  std::optional<ByteRows> bytes;  // If the activations are rounded to those.
  bool has_records = false;       // An earlier launch has rounded them, into the first temporary.
  bool streams = false;           // Each weight is read once, by a processor with caches.
};

std::optional<Words> FindWords(const Task& task) {
  const ir::Graph& graph = task.graph();
  ir::NodeId id = task.anchor().operands[1];
  const auto bytes = task.anchor().attrs.find("bytes");
  const bool may_be_bytes = bytes != task.anchor().attrs.end();
  const bool is_whole = may_be_bytes && bytes->second == ir::Shape{ir::kHoldsBytes};
  int transposes = 0;
  for (; !task.IsLoaded(id) && (graph[id].op == Op::kTranspose || graph[id].op == Op::kCast);
       id = graph[id].operands[0]) {
    const DType dtype = graph[id].type.dtype;
    if (dtype != DType::kF32 && dtype != DType::kF16 && (!is_whole || dtype != DType::kI32))
      return std::nullopt;
    transposes += graph[id].op == Op::kTranspose ? 1 : 0;
  }
  const ir::Node& node = graph[id];
  if (node.op != Op::kDequantise || task.IsLoaded(id) || transposes % 2 == 0 ||
      node.type.rank() != 2 || node.ints("axis")[0] != 1)
    return std::nullopt;
  // Whole panels may be read past the last column.
  for (const ir::NodeId operand : node.operands) {
    if (graph[operand].op != Op::kConst ||
        (graph[operand].type.shape[0] != 1 && task.layout(operand).panel_axis != 0))
      return std::nullopt;
  }
  const ir::Type& data = graph[node.operands[0]].type;
  Words words = {id, node.ints("bits")[0], node.ints("block")[0]};
  const int64_t depth = node.type.shape[1].AsConstant().value_or(1);
  if (data.dtype != DType::kU32 || data.shape[0] == 1 || words.bits < 4 || words.block % 8 != 0 ||
      depth % words.block != 0)
    return std::nullopt;
  words.blocks = depth / words.block;
  if (may_be_bytes && graph[node.operands[2]].type.dtype == DType::kU8)
    words.bytes = {words.block, words.bits == 4, is_whole};
  return words.bytes || !is_whole ? std::optional(words) : std::nullopt;
}

class WordSum {
 public:
  WordSum(Emitter& emitter, const Words& words, const Tiling& tiling, const PrivateSum& sum,
          Tile& tile)
      : emitter_(emitter),
        code_(emitter.code()),
        words_(words),
        node_(emitter.graph()[words.dequantise]),
        tiling_(tiling),
        sum_(sum),
        tile_(tile) {}

  void Write() {
    if (words_.bytes) ReachRecords();
    ForEachVector(code_, words_.blocks, 1, {.items = sum_.slices}, [&](const Expr& block) {
      Prefetch(1, block);
      words_.bytes ? AddBytes(block) : AddFloats(block);
    });
  }

 private:
  void ReachRecords() {
    const ByteRows& form = *words_.bytes;
    if (words_.has_records) {
      for (const Index& row : sum_.rows.rows)
        records_.push_back(emitter_.Temporary(0).From(RecordIndex(row, 0, 0)));
      return;
    }
    own_.emplace(code_, DType::kI32, 1, static_cast<int>(words_.blocks * form.record()));
    code_.For("b", words_.blocks, [&](const Expr& block) {
      WriteRecord(emitter_, form, sum_.rows.rows[0], block, [&](const Expr& at, const Val& word) {
        own_->WriteAt(block * form.record() + at, word);
      });
    });
  }

  static Index RecordIndex(Index row, const Expr& block, const Expr& at) {
    row.insert(row.end(), {block, at});
    return row;
  }

  Val Record(int row, const Expr& block, const Expr& at) {
    return own_ ? own_->ReadAt(block * words_.bytes->record() + at)
                : records_[row].Load(RecordIndex(sum_.rows.rows[row], block, at));
  }

  Index IndexOf(int operand, const Expr& column, const Expr& at) const {
    const ir::Shape& shape = emitter_.graph()[node_.operands[operand]].type.shape;
    return {shape[0] == 1 ? 0 : column, shape[1] == 1 ? 0 : at};
  }

  // Of the words, the scales or the zeros, for each vector of the tile.
  std::vector<Val> Load(int operand, const Expr& at) {
    std::vector<Val> vectors;
    code_.InLanes(tiling_.lanes, [&](const Expr& lane) {
      for (int64_t first = 0; first < tiling_.columns(); first += tiling_.lanes) {
        vectors.push_back(emitter_.Emit(node_.operands[operand],
                                        IndexOf(operand, sum_.first_column + first + lane, at)));
      }
    });
    return vectors;
  }

  void Prefetch(int operand, const Expr& at) {
    Index index = IndexOf(operand, sum_.first_column, at);
    const std::optional<Accessor> tensor =
        words_.streams ? emitter_.Locate(node_.operands[operand], index) : std::nullopt;
    if (!tensor) return;
    const std::string address = tensor->IntegerAddress(tensor->Offset(index));
    for (int64_t i = 0; i < tiling_.columns() * tensor->element_bytes(); i += kCacheLine)
      code_.Line(compiler::Prefetch(
          code_, absl::StrCat(address, " + ", (operand == 0 ? kAhead : kAhead / 4) + i)));
  }

  // Calls `visit` with the number of each word of the block, from its start, and its vectors.
  void ForEachWord(const Expr& block,
                   absl::FunctionRef<void(const Expr&, const std::vector<Val>&)> visit) {
    const int64_t count = words_.block / words_.fields();
    const auto body = [&](const Expr& i) {
      Prefetch(0, block * count + i);
      visit(i, Load(0, block * count + i));
    };
    emitter_.profile().lockstep ? code_.ForRolled("w", count, body) : code_.For("w", count, body);
  }

  Val Masked(const Val& word, int64_t shift, uint32_t mask) {
    return Let(code_, DType::kU32, word.lanes,
               absl::StrCat("(", word.text, " >> ", shift, ") & ", mask, "u"));
  }

  Val As(DType dtype, const Val& x) { return Apply(code_, Op::kCast, dtype, {x}); }

  void AddBytes(const Expr& block) {
    const ByteRows& form = *words_.bytes;
    const std::vector<Val> zeros = Load(2, block);
    std::vector<Val> sums;
    for (int r = 0; r < tiling_.rows; ++r) {
      const Val total = Apply(code_, Op::kNeg, DType::kI32, {Record(r, block, form.sum_at())});
      for (const Val& zero : zeros) {
        const Val start = Apply(code_, Op::kMul, DType::kI32, {As(DType::kI32, zero), total});
        sums.push_back(Variable(code_, start, tiling_.lanes));
      }
    }
    const int64_t parts = 8 / words_.bits;
    ForEachWord(block, [&](const Expr& i, const std::vector<Val>& vectors) {
      for (int64_t part = 0; part < parts; ++part) {
        std::vector<Val> bytes = vectors;
        for (Val& word : bytes) word = parts == 1 ? word : Masked(word, 4 * part, 0x0f0f0f0f);
        auto sum = sums.begin();
        for (int r = 0; r < tiling_.rows; ++r) {
          const Val x = Record(r, block, i * parts + part);
          for (const Val& word : bytes) {
            Assign(code_, *sum, DotBytes(code_, *sum, word, x, parts > 1));
            ++sum;
          }
        }
      }
    });
    auto sum = sums.begin();
    if (form.is_whole) {
      for (int i = 0; i < std::ssize(sums); ++i)
        code_.Line(tile_.accumulator(i / tiling_.vectors, i % tiling_.vectors).text,
                   " += ", sums[i].text, ";");
      return;
    }
    const std::vector<Val> scales = Load(1, block);
    for (int r = 0; r < tiling_.rows; ++r) {
      const Val own = Apply(code_, Op::kBitcast, DType::kF32, {Record(r, block, form.scale_at())});
      for (int v = 0; v < tiling_.vectors; ++v) {
        MultiplyAdd(code_, tile_.accumulator(r, v), As(DType::kF32, *sum++),
                    Apply(code_, Op::kMul, DType::kF32, {scales[v], own}));
      }
    }
  }

  // For one row.
  void AddFloats(const Expr& block) {
    std::vector<Val> zeros = Load(2, block);
    std::vector<Val> sums;
    for (Val& zero : zeros) {
      zero = As(DType::kF32, zero);
      sums.push_back(Variable(code_, Literal(DType::kF32, 0), tiling_.lanes));
    }
    ForEachWord(block, [&](const Expr& i, const std::vector<Val>& vectors) {
      const Expr first = block * words_.block + i * words_.fields();
      const int lanes = emitter_.profile().depth_lanes;
      for (int64_t f = 0; f < words_.fields(); f += lanes) {
        Val x;
        code_.InLanes(lanes, [&](const Expr& lane) {
          Index index = sum_.rows.rows[0];
          index.push_back(first + f + lane);
          x = emitter_.Emit(emitter_.anchor().operands[0], index);
        });
        for (int lane = 0; lane < lanes; ++lane) {
          for (int v = 0; v < tiling_.vectors; ++v) {
            const Val field = Masked(vectors[v], (f + lane) * words_.bits, (1U << words_.bits) - 1);
            const Val real = As(DType::kF32, As(DType::kI32, field));
            MultiplyAdd(code_, sums[v], Lane(x, lane),
                        Apply(code_, Op::kSub, DType::kF32, {real, zeros[v]}));
          }
        }
      }
    });
    const std::vector<Val> scales = Load(1, block);
    for (int v = 0; v < tiling_.vectors; ++v)
      MultiplyAdd(code_, tile_.accumulator(0, v), sums[v], scales[v]);
  }

  Emitter& emitter_;
  Code& code_;
  const Words& words_;
  const ir::Node& node_;
  const Tiling& tiling_;
  const PrivateSum& sum_;
  Tile& tile_;
  std::vector<Accessor> records_;  // For each row.
  std::optional<Scratch> own_;
};

ProductProblem Over(ProductProblem problem, const Words& words) {
  problem.own_sum = [words](Emitter& emitter, const Tiling& tiling, const PrivateSum& sum,
                            Tile& tile) { WordSum(emitter, words, tiling, sum, tile).Write(); };
  return problem;
}

// `product`, after the launch that rounds its activations, if it needs one.
Variant VariantOf(const Task& task, const ProductProblem& problem, const Words& words,
                  Launch product, Expr runs) {
  Variant variant = {.launches = {std::move(product)}, .runs = std::move(runs)};
  if (!words.has_records) return variant;
  ir::Shape shape = problem.rows;
  shape.emplace_back(words.blocks);
  const auto write = [form = *words.bytes, rows = problem.rows](
                         Emitter& emitter, const Expr& number, const Expr& block) {
    Index row = emitter.code().Unflatten(number, emitter.code().Sizes(rows));
    WriteRecord(emitter, form, row, block, [&](const Expr& at, const Val& word) {
      Index index = row;
      index.insert(index.end(), {block, at});
      emitter.Temporary(0).Store(index, word);
    });
  };
  const int64_t each = task.profile().lockstep ? 1 : words.blocks;
  Launch rounding = {"bytes",
                     {{Product(problem.rows), words.blocks / each}, task.profile().work_group_size},
                     Product(problem.rows) * problem.depth,
                     [write, each](Emitter& emitter) {
                       const Index item = emitter.code().WorkItem();
                       emitter.code().For("b", each, [&](const Expr& own) {
                         write(emitter, item[0], item[1] + own);
                       });
                     },
                     0};
  shape.emplace_back(words.bytes->record());
  variant.tensors.temporaries = {{DType::kI32, shape}};
  variant.launches.insert(variant.launches.begin(), std::move(rounding));
  return variant;
}

}  // namespace

std::vector<Variant> WithWordVariants(const Task& task, const ProductProblem& problem,
                                      std::vector<Variant> general) {
  const std::optional<Words> found = FindWords(task);
  if (!found) return general;
  const Profile& profile = task.profile();
  const int lanes = task.writes_texels() ? texture::kTexelLanes : profile.lanes;
  const auto vectors =
      static_cast<int>(task.layout(task.graph()[found->dequantise].operands[0]).panel / lanes);
  const Expr few = IsAtMost(task, Product(problem.rows), found->bytes ? 2 : 4);

  Words words = *found;
  Tiling tiling = {.lanes = lanes, .vectors = profile.lockstep ? 1 : vectors};
  const int group = std::min(profile.work_group_size, 64);
  while (profile.least_work_items > 0 && tiling.slices < std::min(16, group) &&
         tiling.slices * int64_t{2} <= words.blocks)
    tiling.slices *= 2;
  // On a processor, a launch costs more than rounding one row again in each work-item.
  words.has_records = words.bytes && (profile.lockstep || problem.depth.constant() > 1 << 16);
  words.streams = profile.blocks_for_cache();
  std::vector<Variant> variants = {
      VariantOf(task, problem, words,
                tiling.slices > 1 ? SplitSum(Over(problem, words), tiling, group)
                                  : RegisterTiles(task, Over(problem, words), tiling),
                few)};
  if (!words.bytes) {
    for (Variant& variant : general) {
      variant.runs = variant.runs * (1 - few);
      variants.push_back(std::move(variant));
    }
    return variants;
  }
  words.has_records = true;
  words.streams = false;
  // Each accumulator has an integer sum beside it.
  tiling = {.lanes = lanes,
            .rows = lanes >= 16                       ? 6
                    : profile.is_short_of_registers() ? 2
                                                      : 3,
            .vectors = profile.is_short_of_registers() || vectors % 2 != 0 ? 1 : 2};
  const auto algorithm = profile.blocks_for_cache() ? CacheBlocks : RegisterTiles;
  ProductProblem many = Over(problem, words);
  many.row_elements = FloorDiv(problem.depth, 4);
  variants.push_back(VariantOf(task, problem, words, algorithm(task, many, tiling), 1 - few));
  return variants;
}

}  // namespace weft::compiler

// A file's numbers for the enums of a program, so that C++ may order those as it likes.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "program/program.pb.h"
#include "weft/program/control.h"
#include "weft/program/step_list.h"

namespace weft::format {

inline constexpr auto kRoles = std::to_array<std::pair<weft::StepList::Role, Tensor::Role>>({
    {weft::StepList::Role::kInput, Tensor::INPUT},
    {weft::StepList::Role::kOutput, Tensor::OUTPUT},
    {weft::StepList::Role::kWeight, Tensor::WEIGHT},
    {weft::StepList::Role::kActivation, Tensor::ACTIVATION},
});
inline constexpr auto kScopes = std::to_array<std::pair<weft::StepList::Scope, Tensor::Scope>>({
    {weft::StepList::Scope::kBuffer, Tensor::BUFFER},
    {weft::StepList::Scope::kTexture, Tensor::TEXTURE},
    {weft::StepList::Scope::kTextureNhwc, Tensor::TEXTURE_NHWC},
    {weft::StepList::Scope::kTextureWeight, Tensor::TEXTURE_WEIGHT},
    {weft::StepList::Scope::kTextureFolded, Tensor::TEXTURE_FOLDED},
});
inline constexpr auto kKinds =
    std::to_array<std::pair<weft::Instruction::Kind, Instruction::Kind>>({
        {weft::Instruction::Kind::kRun, Instruction::RUN},
        {weft::Instruction::Kind::kRead, Instruction::READ},
        {weft::Instruction::Kind::kBindDims, Instruction::BIND_DIMS},
        {weft::Instruction::Kind::kSet, Instruction::SET},
        {weft::Instruction::Kind::kDraw, Instruction::DRAW},
        {weft::Instruction::Kind::kCheck, Instruction::CHECK},
        {weft::Instruction::Kind::kMove, Instruction::MOVE},
        {weft::Instruction::Kind::kJump, Instruction::JUMP},
        {weft::Instruction::Kind::kStack, Instruction::STACK},
        {weft::Instruction::Kind::kJoin, Instruction::JOIN},
        {weft::Instruction::Kind::kReturn, Instruction::RETURN},
        {weft::Instruction::Kind::kEntropy, Instruction::ENTROPY},
    });

template <typename Ours, typename Stored, size_t kCount>
Stored Encode(const std::array<std::pair<Ours, Stored>, kCount>& table, Ours value) {
  return std::ranges::find(table, value, &std::pair<Ours, Stored>::first)->second;
}

template <typename Ours, typename Stored, size_t kCount>
std::optional<Ours> Decode(const std::array<std::pair<Ours, Stored>, kCount>& table, Stored value) {
  const auto found = std::ranges::find(table, value, &std::pair<Ours, Stored>::second);
  return found != table.end() ? std::optional(found->first) : std::nullopt;
}

}  // namespace weft::format

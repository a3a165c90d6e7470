#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include "ptx/fat_binary.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"
#include "support/ptx_image.hpp"

namespace warpfuzz::ptx {
namespace {

using Kind = Operand::Kind;
using ::testing::HasSubstr;
using testing::PtxImage;

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "no refusal";
}

struct Parsed {
  explicit Parsed(const std::string& statements)
      : module(parse_module(".entry k(.param .u64 p) {\n" + statements + "\n}")),
        body(parse_body(module.functions.at(0))) {}

  const Operand& operand(size_t statement, size_t position) const {
    return body.statements.at(statement).operands.at(position);
  }

  Module module;
  Body body;
};

TEST(Module, ReadsFunctionsAndLeavesTheirBodiesAsText) {
  const Module module = parse_module(R"(
    .version 9.0
    .target sm_90a, debug
    .address_size 64
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    .visible .entry k(.param .u64 .ptr .global .align 4 p, .param .align 16 .b8 s[24]) .maxntid 64, 2, 1 .minnctapersm 2
    { not even PTX /* } */ { "}" } })");
  EXPECT_EQ(module.architecture, 90);
  ASSERT_EQ(module.functions.size(), 1U);
  const Function& kernel = module.functions[0];
  EXPECT_EQ(kernel.max_threads, 128U);
  EXPECT_EQ(kernel.parameters.at(0).alignment, 8U);
  EXPECT_EQ(kernel.parameters.at(1).alignment, 16U);
  EXPECT_EQ(kernel.parameters.at(1).size, 24U);
  EXPECT_EQ(kernel.body_text, R"( not even PTX /* } */ { "}" } )");
}

TEST(Module, ReadsInitialValuesAndTheAddressesInThem) {
  const Module module = parse_module(R"(
    .const .align 2 .u16 numbers[2][2] = {{1, 0x203}, {-1}};
    .global .attribute(.managed) .f32 half = 0.5;
    .weak .global .u64 table[] = {0, generic(numbers)+6, function};
    .global .u8 packed[2] = {0XFF(generic(half)), 0xFF00(generic(half))};)");
  const auto bytes = [](auto... values) { return std::vector{static_cast<std::byte>(values)...}; };
  EXPECT_EQ(module.variables.at(0).size, 8U);
  EXPECT_EQ(module.variables.at(0).initial, bytes(1, 0, 3, 2, 255, 255));
  EXPECT_EQ(module.variables.at(1).initial, bytes(0, 0, 0, 0x3f));
  const Variable& table = module.variables.at(2);
  EXPECT_EQ(table.size, 24U);
  EXPECT_THAT(table.relocations, ::testing::ElementsAre(::testing::FieldsAre(8, 8, 0, "numbers", 6),
                                                        ::testing::FieldsAre(16, 8, 0, "function", 0)));
  EXPECT_THAT(module.variables.at(3).relocations.at(1), ::testing::FieldsAre(1, 1, 8, "half", 0));
}

TEST(Module, UnescapesFileNames) {
  EXPECT_EQ(parse_module(R"(.file 3 "/my work/caf\303\251 \"a\"\\b.cu", 17, 9)").files.at(3),
            "/my work/caf\303\251 \"a\"\\b.cu");
}

TEST(Body, GivesEachScopeItsOwnNames) {
  const Parsed parsed(R"(.reg .b32 t, %r<20>;
    mov.b32 t, %r19; { .reg .b64 t; L: mov.b64 t, 1; bra L; } { bra L; L: } mov.b32 t, %r20;)");
  EXPECT_EQ(parsed.operand(0, 0).index, parsed.operand(4, 0).index);
  EXPECT_EQ(parsed.body.registers.at(parsed.operand(1, 0).index), Type::B64);
  EXPECT_EQ(parsed.body.labels.at(parsed.operand(2, 0).index).statement, 1U);
  EXPECT_EQ(parsed.body.labels.at(parsed.operand(3, 0).index).statement, 4U);
  EXPECT_EQ(parsed.operand(0, 1).kind, Kind::Register);
  EXPECT_EQ(parsed.operand(4, 1).kind, Kind::Symbol);
}

TEST(Body, ReadsEveryFormOfOperand) {
  const Parsed parsed(R"(.reg .b32 a, b; .reg .pred q;
    @!q op.L2::128B a|q, {a, _}, [p+-4], [a + 2*(1<<3)], WARP_SZ, -0f3F800000, 1e-1, 010, b.h1, !q;
    call.uni (a),
      f,
      ();)");
  const Statement& statement = parsed.body.statements.at(0);
  EXPECT_EQ(statement.mnemonic, "op.L2::128B");
  EXPECT_TRUE(statement.guard->negated);
  EXPECT_EQ(parsed.operand(0, 0).kind, Kind::Pair);
  EXPECT_EQ(parsed.operand(0, 1).elements.at(1).kind, Kind::Sink);
  EXPECT_EQ(parsed.operand(0, 2).elements.at(0).kind, Kind::Variable);
  EXPECT_EQ(static_cast<int64_t>(parsed.operand(0, 2).value), -4);
  EXPECT_EQ(parsed.operand(0, 3).value, 16U);
  EXPECT_EQ(parsed.operand(0, 4).value, 32U);
  EXPECT_EQ(parsed.operand(0, 5).value, 0xbf800000U);
  EXPECT_EQ(std::bit_cast<double>(parsed.operand(0, 6).value), 0.1);
  EXPECT_EQ(parsed.operand(0, 7).value, 8U);
  EXPECT_EQ(parsed.operand(0, 8).name, "h1");
  EXPECT_TRUE(parsed.operand(0, 9).negated);
  EXPECT_EQ(parsed.operand(1, 2).kind, Kind::List);
}

TEST(Body, FollowsInlinedLocationsToTheirCallers) {
  const Module module = parse_module(R"(.entry k() {
      .loc 1 10 3
      .loc 2 20 5, function_name $name+2, inlined_at 1 10 3
      .loc 2 0 5
      ret;
    }
    .section .debug_str { $name: .b8 120,0,102 .b8 110,0 })");
  const Body body = parse_body(module.functions.at(0));
  const Location& inner = body.locations.at(body.statements.at(0).location);
  EXPECT_EQ(inner.line, 20U);
  EXPECT_EQ(inlined_function_name(module, inner), "fn");
  EXPECT_EQ(body.locations.at(inner.inlined_at).line, 10U);
  EXPECT_EQ(body.statements.at(0).ptx_line, 5U);
}

TEST(Body, ABareLocationInAnInlinedLineKeepsItsCaller) {
  const Module module = parse_module(R"(.entry k() {
      .loc 1 10 3
      .loc 2 20 5, function_name $name, inlined_at 1 10 3
      .loc 2 20 3
      ret;
      .loc 1 10 9, function_name $name, inlined_at 1 10 3
      .loc 1 10 30
      ret;
    })");
  const Body body = parse_body(module.functions.at(0));
  EXPECT_EQ(body.locations.at(body.locations.at(body.statements.at(0).location).inlined_at).line, 10U);
  EXPECT_EQ(body.locations.at(body.statements.at(1).location).inlined_at, kNone);
}

TEST(Malformed, IsRefusedWithItsLine) {
  EXPECT_THAT(refusal_of([] { parse_module("\n\n.entry k() { ret;"); }),
              HasSubstr("line 3: this '{' is never closed"));
  EXPECT_THAT(refusal_of([] { parse_module(".address_size 32"); }), HasSubstr("only 64-bit"));
  EXPECT_THAT(refusal_of([] { parse_module(".global .b8 x[1<<40];"); }),
              HasSubstr("'x' is over the limit of 128 GiB"));
  EXPECT_THAT(refusal_of([] { Parsed("\nmov.b32 a b;"); }), HasSubstr("line 3: expected ',', not 'b'"));
  EXPECT_THAT(refusal_of([] { Parsed("mov.b32 a, 1/0;"); }), HasSubstr("divided by zero"));
  EXPECT_THAT(refusal_of([] { Parsed("mov.b32 a, " + std::string(100'000, '(')); }),
              HasSubstr("nested deeper than the limit of 200"));
}

TEST(FatBinary, ChoosesTheNewestPtxThatTheDeviceAcceptsElseTheNearest) {
  const PtxImage image({{"ninety", 90}, {"code", 86, 2}, {"seventy-five", 75}, {"eighty", 80}});
  EXPECT_EQ(extract_ptx(image.bytes(), 120), "ninety");
  EXPECT_EQ(extract_ptx(image.bytes(), 86), "eighty");
  EXPECT_EQ(extract_ptx(image.bytes(), 50), "seventy-five");
}

constexpr uint64_t kSpecific = 0x100000;
constexpr uint64_t kFamily = 0x200000;

TEST(FatBinary, SpecificPtxWinsOnlyWhereTheDeviceAcceptsIt) {
  const PtxImage image({{"90", 90},
                        {"90a", 90, 1, kSpecific},
                        {"100a", 100, 1, kSpecific},
                        {"100f", 100, 1, kFamily},
                        {"100", 100}});
  EXPECT_EQ(extract_ptx(image.bytes(), 80), "90");
  EXPECT_EQ(extract_ptx(image.bytes(), 90), "90a");
  EXPECT_EQ(extract_ptx(image.bytes(), 100), "100a");
  EXPECT_EQ(extract_ptx(image.bytes(), 103), "100f");
  EXPECT_EQ(extract_ptx(image.bytes(), 120), "100");
}

TEST(FatBinary, PtxForAnotherCardAloneIsRefused) {
  const PtxImage image(std::vector<PtxImage::Entry>{{"90a", 90, 1, kSpecific}});
  for (const int architecture : {80, 100}) {
    EXPECT_THAT(refusal_of([&] { extract_registered_ptx(image.wrapper(), architecture); }),
                ::testing::AllOf(HasSubstr("PTX for sm_90a"), HasSubstr("--device sm_90,")));
  }
}

TEST(FatBinary, TakesThePtxOfTheMachineCodeThatTheCardWouldRun) {
  using Choices = std::vector<CodeChoice>;
  const PtxImage image({{"80", 80}, {"code", 80, 2}, {"86", 86}, {"code", 90, 2, kSpecific}});
  EXPECT_EQ(extract_ptx(image.bytes(), 86), "80");
  EXPECT_EQ(code_choices(image.wrapper(), 86, true), (Choices{{"sm_80", "sm_80"}}));
  EXPECT_EQ(code_choices(image.wrapper(), 90, true), (Choices{{"sm_86", "sm_90a"}}));
  EXPECT_EQ(code_choices(image.wrapper(), 90, false), (Choices{{"sm_90a", "sm_90a"}}));
  EXPECT_EQ(code_choices(image.wrapper(), 100, false), (Choices{{"sm_86", "sm_86"}}));
  EXPECT_EQ(code_choices(image.wrapper(), 75, true), (Choices{{"sm_80", ""}}));
}

TEST(FatBinary, DecompressesZstdAndLz4) {
  const std::string text(1000, 'x');
  std::string zstd(100, '\0');
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), text.data(), text.size(), 1));
  std::string lz4(100, '\0');
  lz4.resize(LZ4_compress_default(text.data(), lz4.data(), 1000, 100));
  const PtxImage image(
      {{zstd, 80, 1, 0x8000, 1000}, {lz4, 90, 1, 0x2000, 1000}, {lz4, 100, 1, 0x8000, 1000}});
  EXPECT_EQ(extract_ptx(image.bytes(), 80), text);
  EXPECT_EQ(extract_ptx(image.bytes(), 90), text);
  EXPECT_THAT(refusal_of([&] { extract_ptx(image.bytes(), 100); }), HasSubstr("does not decompress"));
}

TEST(FatBinary, RefusesEveryTruncation) {
  const PtxImage image("text");
  for (size_t size = 0; size < image.bytes().size(); ++size) {
    EXPECT_THAT(refusal_of([&] { extract_ptx(std::span(image.bytes()).first(size), 90); }),
                HasSubstr("damaged"));
  }
}

TEST(FatBinary, WithoutPtxNamesTheRemedy) {
  const PtxImage image(std::vector<PtxImage::Entry>{{"code", 90, 2}});
  EXPECT_THAT(refusal_of([&] { extract_registered_ptx(image.wrapper(), 90); }),
              HasSubstr("code=compute_90 "));
}

}  // namespace
}  // namespace warpfuzz::ptx

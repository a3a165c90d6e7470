#include <gmock/gmock.h>

#include "instructions/emulated.hpp"
#include "support/errors.hpp"

namespace warpfuzz::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// With the names that common_forms.txt uses, and a result that shows that the statement was reached.
Emulated emulate_common(const Form& common) {
  const Form form = parse_form(
      ".local .align 16 .b8 stack[16]; .param .align 16 .b8 argument[16]; st.global.b32 [to], 1; " +
      common.name);
  std::string ptx = module_text({&form, 1});
  ptx.insert(ptx.find(".visible"), ".const .align 16 .b8 table[16];\n.func nothing() { ret; }\n");
  Form with_result = form;
  with_result.results = {"b32"};
  return emulate(with_result, ptx);
}

TEST(Decoding, EveryFormOfRealProgramsRuns) {
  const std::vector<Form> forms = read_forms(WARPFUZZ_INSTRUCTION_TESTS "/common_forms.txt");
  EXPECT_EQ(forms.size(), 338);
  for (const Form& form : forms) {
    Emulated emulated;
    EXPECT_NO_THROW(emulated = emulate_common(form)) << form.name;
    EXPECT_EQ(emulated.status, LaunchStatus::Completed) << form.name;
    EXPECT_EQ(std::ranges::count(emulated.results, 1), form.cases()) << form.name;
  }
}

class Unknown : public ::testing::TestWithParam<std::string> {
 protected:
  /// Lanes from `first_lane` on reach the statement.
  static Form guarded(const std::string& first_lane) {
    return parse_form("setp.lt.u32 p0, lane, " + first_lane + "; @p0 bra past; " + GetParam() +
                      "; past: mov.b32 =b32, 7");
  }
};

TEST_P(Unknown, IsRefusedByNameWhenReached) {
  EXPECT_THAT([] { emulate(guarded("31")); },
              ThrowsMessage<Refusal>(
                  AllOf(HasSubstr("cannot run"), HasSubstr(GetParam().substr(0, GetParam().find(' '))))));
}

TEST_P(Unknown, IsHarmlessWhenNotReached) { EXPECT_THAT(emulate(guarded("32")).results, Each(7)); }

INSTANTIATE_TEST_SUITE_P(
    Decoding, Unknown,
    ::testing::Values("frobnicate.b32 r0, r1", "add.sideways.s32 r0, r1, r2", "add.s32 r0, r1, r2, r3",
                      "tcgen05.fence::before_thread_sync", "vadd4.u32.u32.u32 r0, r1.b9210, r2, r3",
                      "cvt.rn.satfinite.e2m1x2.f32 h0, r0, r1",
                      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r0}, [own_shared]",
                      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r0, r1}, {r2}, {r3}, {r0, r1}",
                      "mma.sync.aligned.m8n8k4.row.col.s32.s8.s8.s32 {r0, r1}, {r2}, {r3}, {r0, r1}"));

}  // namespace
}  // namespace warpfuzz::testing

#include "bignum/planted.hpp"
#include "properties/bignum/generators.hpp"

namespace properties {
namespace {

namespace oracle = oracles::bignum;
using warpfuzz::Case;
using warpfuzz::require_cuda;

template <auto Launch>
void add(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers sum = in.output("sum"), carry = in.output("carry", 1);
  require_cuda(c, Launch(in.batch(), a.data(), b.data(), sum.data(), carry.data()), "add");
  in.expect("sum", sum, [](const Operands& x) { return oracle::wrapped(x.a + x.b, x.bits); });
  in.expect("carry", carry, [](const Operands& x) -> Integer { return (x.a + x.b) >> x.bits; });
}

void subtract(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers difference = in.output("difference"), borrow = in.output("borrow", 1);
  require_cuda(c, bignum::subtract(in.batch(), a.data(), b.data(), difference.data(), borrow.data()),
               "subtract");
  in.expect("difference", difference, [](const Operands& x) { return oracle::wrapped(x.a - x.b, x.bits); });
  in.expect("borrow", borrow, [](const Operands& x) { return Integer(x.a < x.b ? 1 : 0); });
}

void compare(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers sign = in.output("sign", 1);
  require_cuda(c, bignum::compare(in.batch(), a.data(), b.data(), reinterpret_cast<int32_t*>(sign.data())),
               "compare");
  in.expect("sign", sign, [](const Operands& x) { return oracle::wrapped(sgn(x.a - x.b), 32); });
}

void shift(Case& c) {
  const Inputs in(c, Widths::Any, draw_shift);
  const Numbers a = in.upload("a", &Operands::a), distance = in.upload("distance", &Operands::b, 1);
  const Numbers left = in.output("left"), right = in.output("right");
  require_cuda(c, bignum::shift_left(in.batch(), a.data(), distance.data(), left.data()), "shift_left");
  require_cuda(c, bignum::shift_right(in.batch(), a.data(), distance.data(), right.data()), "shift_right");
  in.expect("left shift", left, [](const Operands& x) { return oracle::shift_left(x.a, x.b, x.bits); });
  in.expect("right shift", right, [](const Operands& x) { return oracle::shift_right(x.a, x.b); });
}

void mul_lo(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers product = in.output("product");
  require_cuda(c, bignum::mul_lo(in.batch(), a.data(), b.data(), product.data()), "mul_lo");
  in.expect("low product", product, [](const Operands& x) { return oracle::wrapped(x.a * x.b, x.bits); });
}

void mul_wide(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers product = in.output("product", 2 * in.words());
  require_cuda(c, bignum::mul_wide(in.batch(), a.data(), b.data(), product.data()), "mul_wide");
  in.expect("product", product, [](const Operands& x) -> Integer { return x.a * x.b; });
}

void sqr_wide(Case& c) {
  const Inputs in(c, Widths::Any, draw_one);
  const Numbers a = in.upload("a", &Operands::a), square = in.output("square", 2 * in.words());
  require_cuda(c, bignum::sqr_wide(in.batch(), a.data(), square.data()), "sqr_wide");
  in.expect("square", square, [](const Operands& x) -> Integer { return x.a * x.a; });
}

void quo_rem(Case& c) {
  const Inputs in(c, Widths::Any, draw_pair);
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b);
  const Numbers quotient = in.output("quotient"), remainder = in.output("remainder");
  require_cuda(c, bignum::quo_rem(in.batch(), a.data(), b.data(), quotient.data(), remainder.data()),
               "quo_rem");
  in.expect("quotient", quotient, [](const Operands& x) { return oracle::quotient(x.a, x.b, x.bits); });
  in.expect("remainder", remainder, [](const Operands& x) { return oracle::remainder(x.a, x.b); });
}

Numbers launch_modular(Case& c, const Inputs& in, decltype(bignum::mod_mul) launch) {
  const Numbers a = in.upload("a", &Operands::a), b = in.upload("b", &Operands::b),
                m = in.upload("m", &Operands::m);
  Numbers out = in.output("out");
  require_cuda(c, launch(in.batch(), a.data(), b.data(), m.data(), out.data()), "the launch");
  require_cuda(c, cudaStreamSynchronize(in.batch().stream), "the kernel");
  return out;
}

template <auto Launch>
void montgomery_product(Case& c) {
  const Inputs in(c, Widths::Any, draw_reduced);
  in.expect("Montgomery product", launch_modular(c, in, Launch),
            [](const Operands& x) { return oracle::montgomery_product(x.a, x.b, x.m, x.bits); });
}

void mod_mul(Case& c) {
  const Inputs in(c, Widths::Any, draw_modular);
  in.expect("modular product", launch_modular(c, in, bignum::mod_mul),
            [](const Operands& x) { return oracle::mod_mul(x.a, x.b, x.m); });
}

template <auto Launch>
void mod_exp(Case& c) {
  const Inputs in(c, Widths::MostlyNarrow, draw_power);
  in.expect("power", launch_modular(c, in, Launch),
            [](const Operands& x) { return oracle::mod_exp(x.a, x.b, x.m); });
}

void paillier_encrypt(Case& c) {
  const Inputs in(c, Widths::MostlyNarrow, draw_paillier);
  const Numbers n = in.upload("n", &Operands::n), message = in.upload("message", &Operands::message);
  const Numbers nonce = in.upload("nonce", &Operands::nonce), ciphertext = in.output("ciphertext");
  require_cuda(
      c, bignum::paillier_encrypt(in.batch(), n.data(), message.data(), nonce.data(), ciphertext.data()),
      "paillier_encrypt");
  in.expect("ciphertext", ciphertext, [](const Operands& x) { return x.ciphertext; });
}

template <auto Launch>
void paillier_decrypt(Case& c) {
  const Inputs in(c, Widths::MostlyNarrow, draw_paillier);
  const Numbers p = in.upload("p", &Operands::p), q = in.upload("q", &Operands::q);
  const Numbers ciphertext = in.upload("ciphertext", &Operands::ciphertext), message = in.output("message");
  require_cuda(c, Launch(in.batch(), p.data(), q.data(), ciphertext.data(), message.data()),
               "paillier_decrypt");
  in.expect("message", message, [](const Operands& x) { return x.message; });
}

void add_target(const std::string& name, void (*run)(Case&)) {
  warpfuzz::register_property({"bignum." + name, run});
}

void add_hanging_target(const std::string& name, void (*run)(Case&)) {
  warpfuzz::register_property({.name = "bignum." + name, .run = run, .may_hang = true});
}

WARPFUZZ_REGISTER {
  add_target("add", add<bignum::add>);
  add_target("subtract", subtract);
  add_target("compare", compare);
  add_target("shift", shift);
  add_target("mul_lo", mul_lo);
  add_target("mul_wide", mul_wide);
  add_target("sqr_wide", sqr_wide);
  add_target("quo_rem", quo_rem);
  add_target("montgomery_redc", montgomery_product<bignum::montgomery_redc>);
  add_target("montgomery_cios", montgomery_product<bignum::montgomery_cios>);
  add_target("mod_mul", mod_mul);
  add_target("mod_exp_sliding", mod_exp<bignum::mod_exp_sliding>);
  add_target("mod_exp_fixed", mod_exp<bignum::mod_exp_fixed>);
  add_target("paillier_encrypt", paillier_encrypt);
  add_target("paillier_decrypt", paillier_decrypt<bignum::paillier_decrypt>);

  add_target("add+dropped-carry", add<bignum::dropped_carry::add>);
  add_hanging_target("mod_exp_sliding+full-warp-mask", mod_exp<bignum::full_warp_mask::mod_exp_sliding>);
  add_hanging_target("paillier_decrypt+digit-zero-test",
                     paillier_decrypt<bignum::digit_zero_test::paillier_decrypt>);
}

}  // namespace
}  // namespace properties

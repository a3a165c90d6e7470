add_kernels(add.cu multiply.cu modular.cu mod_exp.cu paillier.cu)

plant_defect(bignum dropped_carry add.cu)
plant_defect(bignum full_warp_mask mod_exp.cu)
plant_defect(bignum digit_zero_test paillier.cu)

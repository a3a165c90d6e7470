add_kernels(add_row_sum.cu reduce_matrix.cu reduce_vector.cu row_wise.cu)

plant_defect(dense index32 add_row_sum.cu)
plant_defect(dense tail_read add_row_sum.cu)

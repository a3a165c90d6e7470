add_kernels(analysis.cu classes.cu symbolic.cu numeric.cu scan.cu transpose.cu spmv.cu)
target_sources(warpfuzz_kernels PRIVATE spgemm.cpp)

plant_defect(sparse empty_row analysis.cu)
plant_defect(sparse restrict_slot symbolic.cu)
plant_defect(sparse unpublished_pointer symbolic.cu)
plant_defect(sparse constant_index numeric.cu)
plant_defect(sparse dirty_table numeric.cu)
plant_defect(sparse early_total spmv.cu)

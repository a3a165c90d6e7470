add_kernels(f1.cu fx.cu line_points.cu mark.cu match.cu parks.cu plotter.cu scatter.cu)
target_sources(warpfuzz_kernels PRIVATE pipeline.cpp sort.cu transfers.cpp)

plant_defect(plot early_refill line_points.cu)

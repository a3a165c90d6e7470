target_sources(warpfuzz_kernels PRIVATE
  f1.cu fx.cu line_points.cu mark.cu match.cu parks.cu pipeline.cpp plotter.cu scatter.cu sort.cu transfers.cpp)

plant_defect(plot early_refill line_points.cu)

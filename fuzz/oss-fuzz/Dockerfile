FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
# Whoever submits the project gives this the value of main_repo in project.yaml.
ARG REPOSITORY
RUN git clone --depth 1 "${REPOSITORY:?is not set}" "$SRC/warpfuzz"
WORKDIR $SRC/warpfuzz
RUN fuzz/oss-fuzz/set-up-image.sh

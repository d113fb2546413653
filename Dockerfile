# docker build -t wavemeter:0.1.0 .
# docker build -t wavemeter:0.1.0-demo --target demo .      the same, with the emulator

# Debian 12, since the build installs its packages by name.
ARG BUILD_IMAGE=debian:12-slim
# Any image with micromamba on its PATH.
ARG CONDA_IMAGE=mambaorg/micromamba:2
# Debian 12 or later, or Ubuntu 24.04 or later. To use a node's own ROCr, choose one at least as new as the node's.
ARG BASE_IMAGE=debian:12-slim

FROM ${CONDA_IMAGE} AS rocr
USER root
ARG ROCR_VERSION=6.3.3
COPY packaging/image/collect-rocr /
RUN /collect-rocr "${ROCR_VERSION}" /out

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
# Where scripts/setup builds the libraries that Debian lacks.
ARG WAVEMETER_CACHE=/root/.cache/wavemeter
COPY scripts scripts
RUN scripts/setup build
COPY . .
# Mount a ccache folder at /root/.cache/ccache to reuse the build of a checkout.
RUN cmake --preset default -DWAVEMETER_TESTS=OFF -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR=lib \
 && cmake --build build \
 && DESTDIR=/out/exporter cmake --install build --strip --component exporter \
 && DESTDIR=/out/emulator cmake --install build --strip --component emulator \
 && packaging/image/collect-libraries /out/exporter /out/emulator
COPY --from=rocr /out /out/exporter/opt/rocm
RUN strip --strip-unneeded /out/exporter/opt/rocm/lib/libstdc++.so.6

FROM ${BASE_IMAGE} AS runtime
LABEL org.opencontainers.image.title="wavemeter" \
      org.opencontainers.image.description="Prometheus exporter for AMD GPUs, with hardware counters and energy per pod" \
      org.opencontainers.image.licenses="MIT"
COPY --from=build /out/exporter /
RUN ldconfig && wavemeter --version
# Loopback is out of reach from outside a container. A file, a variable or a flag still decides.
ENV WAVEMETER_DEFAULT_LISTEN_ADDRESS=:9420
EXPOSE 9420
ENTRYPOINT ["wavemeter"]
CMD ["serve"]

FROM runtime AS demo
COPY --from=build /out/emulator /
RUN ldconfig
ENTRYPOINT ["wavemeter-emu", "--gpus", "rx9070xt,mi300x", "--", "wavemeter"]
CMD ["serve"]

# Last, so that it is the default target.
FROM runtime AS exporter

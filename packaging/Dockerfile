# From the repository's root: docker build -f packaging/Dockerfile -t heapwatch .
# docs/install.md shows how to run it. A target's own libmscordaccore.so is loaded in this image, so keep the
# base no older than the images of what you watch.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN scripts/setup.sh build && make -j"$(nproc)" deb

FROM ${BASE}
COPY --from=build /src/build/heapwatch_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/heapwatch_*.deb \
    && rm -rf /tmp/heapwatch_*.deb /var/lib/apt/lists/*
VOLUME /var/lib/heapwatch
EXPOSE 7878
ENTRYPOINT ["heapwatch"]
CMD ["serve"]

# Cutline with a browser, for any node of a cluster. docs/cluster.md says how to run it.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell chromium-sandbox fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 cutline
COPY --from=build /src/target/release/cutline /usr/local/bin/
# As root, the browser would have no sandbox.
USER cutline
WORKDIR /home/cutline
RUN mkdir archive .cache
# tini reaps the browser's processes.
ENTRYPOINT ["tini", "--", "cutline"]

# A cluster on one machine: three NATS servers, PostgreSQL, and a shared volume for the archive.
#
#   export POSTGRES_PASSWORD=... NATS_TOKEN=...
#   docker compose up --build --detach
#   docker compose run --rm cli crawl https://example.com/
#   docker compose run --rm cli search domain

x-node: &node
  build: .
  environment:
    CUTLINE_STORE: postgres://cutline:${POSTGRES_PASSWORD:?choose one of letters and digits}@postgres/cutline
    CUTLINE_NATS: nats://${NATS_TOKEN:?choose one of letters and digits}@nats-1,nats://nats-2,nats://nats-3
    CUTLINE_ARCHIVE: /home/cutline/archive
  volumes: ["archive:/home/cutline/archive", "index:/home/cutline/.cache"]
  depends_on:
    postgres: { condition: service_healthy }
    nats-1: { condition: service_started }
    nats-2: { condition: service_started }
    nats-3: { condition: service_started }

x-nats: &nats
  image: nats:2.10
  restart: unless-stopped
  entrypoint:
    - /nats-server
    - --jetstream
    - --store_dir=/data
    - --auth=${NATS_TOKEN}
    - --cluster_name=cutline
    - --cluster=nats://0.0.0.0:6222
    - --routes=nats://nats-1:6222,nats://nats-2:6222,nats://nats-3:6222

services:
  fetch:
    <<: *node
    command: [worker, --role=fetch]
    restart: unless-stopped
    deploy: { replicas: 2 }

  render:
    <<: *node
    command: [worker, --role=render]
    restart: unless-stopped
    deploy: { replicas: 2 }
    shm_size: 1gb
    # The browser's own sandbox needs namespaces, which Docker's default filter forbids.
    security_opt: ["seccomp=unconfined"]

  cli:
    <<: *node
    profiles: [cli]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: cutline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cutline]
      interval: 2s
      retries: 30

  nats-1: { <<: *nats, command: [--name=nats-1], volumes: ["nats-1:/data"] }
  nats-2: { <<: *nats, command: [--name=nats-2], volumes: ["nats-2:/data"] }
  nats-3: { <<: *nats, command: [--name=nats-3], volumes: ["nats-3:/data"] }

volumes: { archive: {}, index: {}, postgres: {}, nats-1: {}, nats-2: {}, nats-3: {} }

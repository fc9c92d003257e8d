# A broker and workers on one machine. docs/fleet.md explains it.
#
#   printf 'NATS_PASSWORD=%s\nMIXSEG_USER=%s\nMIXSEG_DATA=%s\n' "$(openssl rand -hex 24)" "$(id -u):$(id -g)" "$HOME/recordings" > .env
#   docker compose up --detach --build --scale worker=2
#   docker compose run --rm submit run INPUT --model MODEL --out PLACE
name: mixseg

x-mixseg: &mixseg
  build: .
  user: ${MIXSEG_USER:-1000:1000}
  working_dir: /data
  volumes:
    - type: bind
      source: ${MIXSEG_DATA:?set MIXSEG_DATA to the folder of your inputs and results}
      target: /data
      bind:
        create_host_path: false
  environment:
    NATS_URL: nats://nats:4222
    NATS_USER: mixseg
    NATS_PASSWORD: ${NATS_PASSWORD:?set NATS_PASSWORD to a password of your own}
    # These are passed on if they are set.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_REGION:
    AWS_ENDPOINT_URL:
    AWS_EC2_METADATA_DISABLED:
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    nats:
      condition: service_healthy

services:
  nats:
    image: nats:2.15-alpine
    entrypoint: [nats-server]
    command: [--config, /etc/nats/mixseg.conf, --store_dir, /store]
    environment:
      # The server reads this as configuration, so the quotes keep it text.
      QUOTED_PASSWORD: "'${NATS_PASSWORD:?set NATS_PASSWORD to a password of your own}'"
    configs:
      - source: nats
        target: /etc/nats/mixseg.conf
    volumes:
      - store:/store
    ports:
      - 127.0.0.1:4222:4222
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
    restart: unless-stopped

  worker:
    <<: *mixseg
    entrypoint: [worker]
    command: [--root, /data, --root, "${MIXSEG_LAKE:-/data}", --jobs, "${MIXSEG_WORKER_CORES:-2}", --grace, 20s, --log-format, json]
    mem_limit: ${MIXSEG_WORKER_MEMORY:-4g}
    stop_grace_period: 30s
    restart: unless-stopped

  submit:
    <<: *mixseg
    entrypoint: [submit]
    command: [--help]
    profiles: [tools]

configs:
  nats:
    content: |
      listen: 0.0.0.0:4222
      http: 127.0.0.1:8222
      jetstream { sync_interval: always }
      authorization { user: mixseg, password: $$QUOTED_PASSWORD }

volumes:
  store:

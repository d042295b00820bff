# Dagster's UI and daemon on the folder ./data: `docker compose up --detach`. See docs/deployment.md.
name: bikeseg

x-image: &image
  image: bikeseg:local
  pull_policy: never
  user: "${BIKESEG_UID:-1000}:${BIKESEG_GID:-1000}"
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-pipeline: &pipeline
  <<: *image
  environment: # Passed on from the shell or from .env, where they are set.
    - BIKESEG_OFFLINE
    - BIKESEG_OPEN_METEO_KEY
    - BIKESEG_WEATHER_URL_KEY
    - BIKESEG_JCDECAUX_KEY
    - BIKESEG_REPORTS_URL=http://127.0.0.1:${BIKESEG_REPORTS_PORT:-3100}
  volumes:
    - type: bind
      source: ${BIKESEG_DATA:-./data}
      target: /data
      bind:
        create_host_path: false # Docker would make it root's.
    # The UI cancels a run through a socket that the daemon's container keeps here.
    - scratch:/tmp
  networks: [default, dask]

x-after-setup: &after-setup
  restart: unless-stopped
  depends_on:
    setup:
      condition: service_completed_successfully

x-health: &health
  interval: 60s
  timeout: 30s
  start_period: 90s
  retries: 3

x-dask: &dask
  <<: [*image, *after-setup]
  profiles: [dask]
  environment:
    NUMBA_CACHE_DIR: /tmp/numba
  networks: [dask]

services:
  setup:
    <<: *pipeline
    build: .
    pull_policy: build
    command: [python, -m, bikeseg_pipeline.defs.container]

  webserver:
    <<: [*pipeline, *after-setup]
    command: [dagster-webserver, -m, bikeseg_pipeline.definitions, --host, 0.0.0.0, --port, "3000"]
    ports:
      - "127.0.0.1:${BIKESEG_PORT:-3000}:3000" # The UI has no login.
    networks: [default]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:3000/server_info')"]

  reports:
    <<: [*image, *after-setup]
    command: [python, -m, bikeseg_pipeline.publishing.server, /data, 0.0.0.0, "3100"]
    ports:
      - "127.0.0.1:${BIKESEG_REPORTS_PORT:-3100}:3100"
    volumes:
      - type: bind
        source: ${BIKESEG_DATA:-./data}
        target: /data
        read_only: true
        bind:
          create_host_path: false
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 3100))"]

  daemon:
    <<: [*pipeline, *after-setup]
    command: [dagster-daemon, run, -m, bikeseg_pipeline.definitions, --log-level, warning]
    healthcheck:
      <<: *health
      test: [CMD, dagster-daemon, liveness-check]

  dask-scheduler:
    <<: *dask
    command: [dask, scheduler, --port, "8786", --dashboard-address, "127.0.0.1:8787", --no-dashboard]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8787/health')"]

  dask-worker:
    <<: *dask
    command: [dask, worker, "tcp://dask-scheduler:8786", --dashboard-address, "127.0.0.1:8788", --no-dashboard]
    deploy:
      replicas: ${BIKESEG_DASK_WORKERS:-2}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8788/health')"]

networks:
  default:
  dask:
    internal: true # Dask runs any code that it is sent.

volumes:
  scratch:

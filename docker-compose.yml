# A production arena on one host. Copy .env.example to .env first; docs/production.md has the rest.
name: humaneval-arena

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates by itself

x-arena: &arena
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    ARENA_SECRET_KEY: ${ARENA_SECRET_KEY:?set it in .env}
    DATABASE_URL: postgres://arena:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/arena
    REDIS_URL: redis://redis:6379/0
  volumes: ["data:/data"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

x-check: &check
  interval: 30s
  timeout: 15s
  retries: 3
  start_period: 60s

services:
  migrate:
    <<: *arena
    command: [arena, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *arena
    command: [arena, serve, --host, 0.0.0.0, --port, "8000"]
    # Only this host can connect, so no one can pass for the proxy.
    ports: ["127.0.0.1:${WEB_PORT:-8000}:8000"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=10)"]

  worker:
    <<: *arena
    # Four at once, so that generation and voters' questions do not wait behind a publication.
    command: [celery, -A, arena, --quiet, worker, --concurrency, "4"]
    healthcheck:
      <<: *check
      test: [CMD, arena, alive, worker]

  beat:
    <<: *arena
    command: [celery, -A, arena, --quiet, beat]
    # Compose refuses to scale a service that has a container name, so there is exactly one.
    container_name: ${COMPOSE_PROJECT_NAME:-humaneval-arena}-beat
    healthcheck:
      <<: *check
      test: [CMD, arena, alive, beat]

  postgres:
    <<: *service
    image: postgres:17-trixie
    # Each vote writes to random places in several indexes, which should stay in memory.
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=4GB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: arena
      POSTGRES_DB: arena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *check
      interval: 5s
      # Over TCP, as the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, arena, -d, arena]

  redis:
    <<: *service
    image: redis:7-bookworm
    # It only wakes workers. The database records the work, so nothing here needs saving.
    command: [redis-server, --port, "6379", --save, "", --appendonly, "no"]
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  data:
  postgres:

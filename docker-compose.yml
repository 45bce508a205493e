# Samsvar for a team. docs/reference/operations.md says what to put in .env.
name: samsvar

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-samsvar: &samsvar
  <<: *service
  build:
    context: .
    args:
      EXTRAS: ${SAMSVAR_EXTRAS:-}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, stores]
  volumes: ["data:/data"]
  environment:
    DATABASE_URL: postgres://samsvar@postgres/samsvar
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a long random one in .env}
    REDIS_URL: redis://redis:6379/0
    # The web servers publish no port, so requests reach them only through the proxy.
    SAMSVAR_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7
    SAMSVAR_URL: ${SAMSVAR_URL:-http://localhost:8000}
    SAMSVAR_HOSTS: ${SAMSVAR_HOSTS:-}
    SAMSVAR_SECRET_KEY: ${SAMSVAR_SECRET_KEY:-}
    SAMSVAR_LOG_LEVEL: ${SAMSVAR_LOG_LEVEL:-info}
    SAMSVAR_MAIL_URL: ${SAMSVAR_MAIL_URL:-}
    SAMSVAR_MAIL_FROM: ${SAMSVAR_MAIL_FROM:-}
    SAMSVAR_OIDC_ISSUER: ${SAMSVAR_OIDC_ISSUER:-}
    SAMSVAR_OIDC_CLIENT_ID: ${SAMSVAR_OIDC_CLIENT_ID:-}
    SAMSVAR_OIDC_CLIENT_SECRET: ${SAMSVAR_OIDC_CLIENT_SECRET:-}
    SAMSVAR_OIDC_NAME: ${SAMSVAR_OIDC_NAME:-}

services:
  migrate:
    <<: *samsvar
    command: [samsvar, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *samsvar
    command: [samsvar, web, --host, 0.0.0.0, --port, "8000"]
    deploy: {replicas: 2}
    depends_on: &after-migrating
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, samsvar, health, web, --port, "8000"]
      interval: 10s
      timeout: 15s
      start_period: 30s

  worker:
    <<: *samsvar
    command: [samsvar, worker]
    deploy: {replicas: 2}
    depends_on: *after-migrating
    healthcheck:
      test: [CMD, samsvar, health, worker]
      interval: 30s
      timeout: 15s
      start_period: 60s

  proxy:
    <<: *service
    image: caddy:2
    ports: ["${SAMSVAR_LISTEN:-127.0.0.1}:8000:8000"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8001/health"]
      interval: 10s

  postgres:
    <<: *service
    image: postgres:17
    # Its log would otherwise quote the statements and rows that fail.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    shm_size: 256mb
    environment:
      POSTGRES_USER: samsvar
      POSTGRES_PASSWORD: *password
    networks: [stores]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket too.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, samsvar]
      interval: 5s
      start_period: 60s

  redis:
    <<: *service
    image: redis:7
    # Jobs are rows in the database, so a lost message is sent again.
    command: [redis-server, --save, "", --appendonly, "no"]
    networks: [stores]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  stores: {internal: true}

volumes:
  data:
  postgres:
  certificates:

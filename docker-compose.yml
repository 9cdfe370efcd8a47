# The production set-up. docs/operating.md explains it.
name: nightloom

x-password: &password ${POSTGRES_PASSWORD:-nightloom}

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-check: &check
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 60s

x-models: &models
  OLLAMA_HOST: http://ollama:11434
  NIGHTLOOM_MODEL: ${NIGHTLOOM_MODEL:-}
  NIGHTLOOM_MODEL_URL: ${NIGHTLOOM_MODEL_URL:-}
  NIGHTLOOM_EMBED_MODEL: ${NIGHTLOOM_EMBED_MODEL:-}
  NIGHTLOOM_DOWNLOADS: ${NIGHTLOOM_DOWNLOADS:-on}

x-temporal-tool: &temporal-tool
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:5
  entrypoint: [/bin/sh]
  volumes:
    - ./deploy/temporal:/deploy:ro

services:
  nightloom:
    <<: *service
    build: .
    init: true
    stop_grace_period: 30s
    env_file:
      - path: .env
        required: false
    environment:
      <<: *models
      DATABASE_URL: postgresql://nightloom@postgres:5432/nightloom
      # Kept out of the URL, so that it may hold any character.
      PGPASSWORD: *password
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
      NIGHTLOOM_HOME: /var/lib/nightloom
      NIGHTLOOM_HOST: 0.0.0.0
      NIGHTLOOM_PORT: "7723"
      NIGHTLOOM_ALLOWED_HOSTS: nightloom,${NIGHTLOOM_ALLOWED_HOSTS:-}
      NIGHTLOOM_TEMPORAL_UI_URL: ${NIGHTLOOM_TEMPORAL_UI_URL:-http://127.0.0.1:8233}
      NIGHTLOOM_TIMEZONE: ${NIGHTLOOM_TIMEZONE:-Asia/Shanghai}
      # The encoders and their runtime are fetched into the volume at the first start, from HF_ENDPOINT and with npm.
      NIGHTLOOM_CACHE: /var/lib/nightloom/cache
    ports:
      - 127.0.0.1:${NIGHTLOOM_PORT:-7723}:7723
    volumes:
      - nightloom:/var/lib/nightloom
    # Not on the models: work that needs none goes ahead while they download.
    depends_on:
      postgres:
        condition: service_healthy
      temporal-namespace:
        condition: service_completed_successfully

  postgres:
    <<: *service
    image: pgvector/pgvector:0.8.1-pg18
    # An error's text, detail and statement can all quote a note, so errors stay out of the log.
    command:
      - postgres
      - --max_connections=200
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 256mb
    stop_grace_period: 60s
    environment:
      POSTGRES_USER: nightloom
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *check
      # Over TCP, because the server that sets up a new volume answers on the socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=nightloom]

  temporal-schema:
    <<: *temporal-tool
    command: [/deploy/schema.sh]
    environment:
      PGPASSWORD: *password
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    <<: *service
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: nightloom
      # The driver reads this as it is. POSTGRES_PWD would be pasted into YAML, where " and \ change it.
      PGPASSWORD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/dynamic-config.yaml
      TEMPORAL_VERSION_CHECK_DISABLED: "1"
      LOG_LEVEL: warn
    ports:
      - 127.0.0.1:7233:7233
    volumes:
      - ./deploy/temporal:/deploy:ro
    healthcheck:
      <<: *check
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    <<: *temporal-tool
    command: [/deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.34.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *check
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
    depends_on:
      temporal:
        condition: service_healthy

  ollama:
    <<: *service
    image: &ollama ollama/ollama:0.35.1
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      <<: *check
      test: [CMD, ollama, list]

  ollama-pull:
    image: *ollama
    restart: on-failure:5
    entrypoint: [/bin/sh, /deploy/pull-models.sh]
    environment: *models
    volumes:
      - ./deploy/ollama:/deploy:ro
    depends_on:
      ollama:
        condition: service_healthy

volumes:
  nightloom:
  postgres:
  ollama:
